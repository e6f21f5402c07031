package testbed

import "testing"

func TestAFullCaptureKeepsAnUnbrokenRunOfFrames(t *testing.T) {
	const offered, perPage = 5000, pageBytes / (1000 + CaptureOverhead)
	for overwrite, want := range map[bool]struct{ first, frames int }{false: {0, 2 * perPage}, true: {3 * perPage, offered + 1 - 3*perPage}} {
		a := album{overwrite: overwrite, room: 2}
		for i := range offered {
			a.add(int64(i), make([]byte, 1000), 1500)
		}
		a.add(offered, []byte{1}, 60) // it would fit
		read := 0
		for frames := a.read(0); len(frames) > 0; frames = a.read(read) {
			for _, f := range frames[:min(len(frames), 700)] {
				if f.UnixNano != int64(want.first+read) || f.UnixNano < offered && (f.Length != 1500 || len(f.Data) != 1000) {
					t.Fatalf("overwrite %t: frame %d is of %d, with %d of %d bytes", overwrite, read, f.UnixNano, len(f.Data), f.Length)
				}
				read++
			}
		}
		if read != want.frames || a.count() != read || int(a.overflow) != offered+1-read {
			t.Errorf("overwrite %t: read %d of %d frames, with an overflow of %d", overwrite, read, a.count(), a.overflow)
		}
	}
}
