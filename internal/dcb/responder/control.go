package responder

import "github.com/pfcd/pfcd/frame"

// FlowControl is how a port obeys the pauses that it receives. With the zero value it ignores them.
type FlowControl struct {
	// Honor holds the priorities with PFC, or frame.Link for 802.3x PAUSE.
	Honor frame.Priorities
	// Delay puts off the whole effect of each control frame: the port sends for that much longer,
	// and then pauses for the full time.
	Delay frame.Quanta
	// Queues holds the transmit queue that each priority stops, and several may share one. A flow's
	// Priority is its queue. With nil, each priority stops the queue of its own number.
	Queues *[frame.NumPriorities]frame.Priority
}
