import tracemalloc

import numpy as np
import pytest
import soundfile

from termlabel.media.picture import UnreadableError, load_picture
from termlabel.media.sound import mel, read_spectrogram
from tests.engine.media.drawing import distance, tone


def spectrogram(path):
    with open(path, "rb") as file:
        return read_spectrogram(file, 200, 100)


@pytest.mark.parametrize(
    ("suffix", "rate", "hertz", "channels", "seconds"),
    [
        ("wav", 8000, 1000, 1, 0.1),
        ("wav", 384_000, 110_000, 1, 0.1),
        ("flac", 96_000, 30_000, 2, 1),
        ("ogg", 44_100, 5000, 2, 1),
        ("mp3", 44_100, 440, 1, 1),
    ],
)
def test_a_tone_lies_at_its_frequency(tmp_path, suffix, rate, hertz, channels, seconds):
    sound = spectrogram(tone(tmp_path / f"a.{suffix}", hertz, rate, seconds, channels))
    loudest = sound.decibels.mean(1).argmax()
    assert loudest + 0.5 == pytest.approx(100 * mel(hertz) / mel(rate / 2), abs=1)
    assert (sound.rate, sound.seconds) == (rate, pytest.approx(seconds, rel=0.1))


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    wave, rate = soundfile.read(tone(tmp_path / "mono.wav"))
    soundfile.write(tmp_path / "stereo.wav", np.stack([wave, -wave], 1), rate)
    mono, stereo = (load_picture(tmp_path / name).image for name in ("mono.wav", "stereo.wav"))
    assert distance(mono, stereo) < 1


def test_ten_minutes_take_little_memory_and_keep_a_click(tmp_path):
    wave = np.zeros(600 * 8000, np.int16)
    wave[451 * 8000] = 30_000
    soundfile.write(tmp_path / "long.wav", wave, 8000)
    tracemalloc.start()
    sound = spectrogram(tmp_path / "long.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < wave.size * 4
    assert sound.decibels.mean(0).argmax() == 150
    assert sound.detail == "10 min 0 s, 8 kHz"


@pytest.mark.parametrize("samples", [1, 800])
@pytest.mark.parametrize("axes", [True, False])
def test_silence_is_dark(tmp_path, samples, axes):
    soundfile.write(tmp_path / "a.wav", np.zeros(samples), 8000)
    assert np.median(np.asarray(load_picture(tmp_path / "a.wav", axes=axes).image)) < 20


def test_the_person_gets_axes_at_the_size_shown_and_the_model_none(tmp_path):
    path = tone(tmp_path / "a.wav", seconds=1.2)
    shown = load_picture(path, (600, 600))
    assert (shown.image.size, shown.detail) == ((600, 360), "1.2 s, 8 kHz")
    lettering = np.asarray(shown.image).min(2) > 200
    assert lettering[:300, :40].any() and lettering[-15:, 100:].any()
    assert not (np.asarray(load_picture(path, axes=False).image).min(2) > 200).any()


def test_a_sound_past_the_limit_is_refused(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(4 * 3600 * 10), 10)
    with pytest.raises(UnreadableError, match="3 hours"):
        load_picture(tmp_path / "a.wav")


def test_an_empty_sound_is_unreadable(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(0), 8000)
    with pytest.raises(UnreadableError, match="empty"):
        load_picture(tmp_path / "a.wav")


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_truncated_sound_is_unreadable(tmp_path, suffix):
    path = tone(tmp_path / f"a.{suffix}", seconds=5)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnreadableError, match="cut short"):
        load_picture(path)


def test_a_wav_written_to_a_pipe_is_whole(tmp_path):
    data = bytearray(tone(tmp_path / "a.wav").read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(data)
    assert load_picture(tmp_path / "a.wav").detail == "0.5 s, 8 kHz"
