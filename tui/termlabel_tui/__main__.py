from termlabel_tui.cli.app import main

main()
