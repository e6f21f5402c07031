package port

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/pcap/pcapng"
	"github.com/pfcd/pfcd/internal/port/keeper"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/version"
)

const (
	// keptRoom is the memory for the frames of one storm on a service's port.
	keptRoom = 16 << 20
	// waitingClips is how many may wait for the disk.
	waitingClips = 4
	// diskPatience is how long a reload or a shutdown waits for those.
	diskPatience = 2 * time.Second
)

// Keeping says how a monitor writes a capture at each storm. Its zero value writes none.
type Keeping struct {
	Folder                 string
	Budget                 int64
	Before, After, SnapLen int
}

func (k Keeping) folder(port string) keeper.Folder {
	return keeper.Folder{Path: k.Folder, Port: port, Budget: k.Budget}
}

// Check finds out whether the folder may be written.
func (k Keeping) Check() error {
	if k.Folder == "" {
		return nil
	}
	return k.folder("").Check()
}

// clipWriter takes a monitor's clips to the disk, which the port never waits for.
type clipWriter struct {
	Keeping
	book *Book
	reel *keeper.Reel
	wake host.Signal
	stop context.CancelFunc
	done chan struct{}

	mu      sync.Mutex
	waiting []*keeper.Clip
	// skipped counts the clips that found no place there.
	skipped uint64
}

// Keep sets how the monitor writes captures. A change first writes what there is of a
// storm that goes on.
func (m *Monitor) Keep(settings Keeping) {
	old, p := m.writer, m.book.port
	if old == nil && settings == (Keeping{}) || old != nil && old.Keeping == settings {
		return
	}
	var feed *stormFeed
	if m.writer = nil; settings != (Keeping{}) {
		m.writer = newClipWriter(m.book, settings)
		feed = &stormFeed{reel: m.writer.reel, snapLen: settings.SnapLen, countsDrops: true}
	}
	p.readUpTo(p.host.Now(), livePatience, func() {
		if m.book.stormFeed = feed; feed != nil {
			feed.port = feed.reel.AddPort(p.drops())
			// The storms that go on have had their first word.
			for _, storm := range m.book.incidents.storms {
				if storm.Ongoing {
					feed.heard[slices.Index(directionNames[:], storm.Direction)] |= frame.SetOf(frame.Priority(*storm.Priority))
				}
			}
		}
	})
	p.refit()
	if old != nil {
		old.close()
	}
}

func newClipWriter(b *Book, settings Keeping) *clipWriter {
	h := b.port.host
	ctx, stop := context.WithCancel(context.Background())
	w := &clipWriter{Keeping: settings, book: b, wake: host.NewSignal(), stop: stop, done: make(chan struct{})}
	w.reel = keeper.NewReel(keeper.Limits{Before: settings.Before, After: settings.After, Room: int(min(keptRoom, settings.Budget/2))}, w.queue)
	h.Go(func() {
		defer close(w.done)
		for running := true; running; {
			running = h.Wait(ctx, w.wake, host.Never)
			w.drain()
		}
	})
	return w
}

func (w *clipWriter) close() {
	h := w.book.port.host
	w.reel.Flush()
	w.stop()
	if !h.Wait(context.Background(), w.done, h.Now()+diskPatience) {
		w.book.port.log.Warn("the disk has not yet taken the last storm's capture")
	}
}

func (w *clipWriter) queue(c *keeper.Clip) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) == waitingClips {
		w.skipped++
	} else {
		w.waiting = append(w.waiting, c)
	}
	w.wake.Raise()
}

func (w *clipWriter) next() (c *keeper.Clip, skipped uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) > 0 {
		c = w.waiting[0]
		w.waiting = slices.Delete(w.waiting, 0, 1)
	}
	skipped, w.skipped = w.skipped, 0
	return c, skipped
}

func (w *clipWriter) drain() {
	for c, skipped := w.next(); c != nil; c, skipped = w.next() {
		w.book.port.Announce(w.save(c))
		if skipped > 0 {
			w.book.port.Announce(snapshot.Event{
				Kind: snapshot.EventCapture, State: snapshot.StateFailed,
				Detail: fmt.Sprintf("the disk of %s was too slow for %s", w.Folder, value.Count(skipped, "capture")),
			})
		}
	}
}

// save returns the event that tells how it went.
func (w *clipWriter) save(c *keeper.Clip) snapshot.Event {
	p := w.book.port
	e := snapshot.Event{Kind: snapshot.EventCapture, Direction: directionNames[c.Direction], Priority: new(snapshot.Timer(c.Timer))}
	if len(c.Frames) == 0 {
		e.State, e.Detail = snapshot.StateFailed, "no frame passed this host's network stack around the storm"
		return e
	}
	p.mu.Lock()
	described := w.book.describe(w.SnapLen)
	p.mu.Unlock()
	wall, folder := p.host.NewWallClock(), w.folder(p.Name)
	size := folder.Fit(c)
	path, err := folder.Save(time.Unix(0, wall.UnixNano(c.Begin)), size, func(file io.Writer) error {
		writer := pcapng.NewWriter(file, pcapng.Application+version.String())
		port := writer.AddInterface(described)
		writeClip(writer, wall, c)
		writer.Window(port, 0, wall.UnixNano(c.Frames[len(c.Frames)-1].At), c.Missing[port])
		return writer.Flush()
	})
	if err != nil {
		e.State, e.Detail = snapshot.StateFailed, err.Error()
		return e
	}
	e.File, e.Count, e.Frame, e.MissingFrames = path, uint64(len(c.Frames)), c.Onset, c.Missing[0]
	if c.Unfinished {
		e.Detail = "ending before the storm"
	}
	return e
}

func writeClip(writer *pcapng.Writer, wall host.WallClock, c *keeper.Clip) {
	for _, f := range c.Frames {
		writer.Packet(f.Port, wall.UnixNano(f.At), f.Data, f.Length, f.Outgoing)
	}
}
