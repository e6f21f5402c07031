package send

import (
	"time"

	"github.com/pfcd/pfcd/internal/dcb/responder"
)

// MaxStreamFrames bounds the frames that a [Stream] goes round.
const MaxStreamFrames = 4096

// Stream is ready-made control frames at a steady rate. It is a hold, with the guard, the proof and
// a final XON, if it has no count and no bursts and never lets a pause run out. A hold sends at least
// four frames in each pause, even if its rate is lower. Any other stream sends only its own frames,
// and XON only when it is cut short.
type Stream struct {
	// Frames are sent in turn, round and round. Each is whole but for its FCS, so it has 60 bytes
	// or more. It has the type of MAC Control, and need not be valid otherwise.
	Frames [][]byte
	PPS    float64
	// Count and Duration each end the stream, unless they are zero.
	Count    uint64
	Duration time.Duration
	Bursts   responder.Bursts
}
