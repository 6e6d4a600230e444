"""The ways from the main screen to the others. Each is imported on first use, for a quick start."""

from termlabel_tui.screens.working import WorkScreen


class HubScreen(WorkScreen):
    async def action_grid(self) -> None:
        from termlabel_tui.screens.grid import GridScreen

        await self.app.push_screen(GridScreen(self.work))

    async def action_browse(self, source: str = "all") -> None:
        from termlabel_tui.browsing import Query
        from termlabel_tui.screens.browse import BrowseScreen

        await self.app.push_screen(BrowseScreen(self.work, Query.of(source)))

    async def action_history(self) -> None:
        await self.action_browse("history")

    async def action_mistakes(self) -> None:
        from termlabel_tui.screens.mistakes import MistakesScreen

        await self.app.push_screen(MistakesScreen(self.work))

    async def action_last_neighbors(self) -> None:
        previous = self.work.previous()
        await self.open_similar(previous[0].item if previous else None)

    async def action_classes(self) -> None:
        from termlabel_tui.screens.classes import ClassesScreen

        await self.app.push_screen(ClassesScreen(self.work))

    async def action_target(self) -> None:
        from termlabel_tui.screens.target import TargetScreen

        await self.app.push_screen(TargetScreen(self.work))

    async def action_figures(self) -> None:
        from termlabel_tui.screens.figures import FiguresScreen

        await self.app.push_screen(FiguresScreen(self.work))
