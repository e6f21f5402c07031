// Package ieee owns the standards' figures that both the judging of a reaction and
// the sizing of a buffer rest on.
package ieee

import "github.com/pfcd/pfcd/frame"

// QueueStopTime is what 802.1Qbb allows a queue to stop.
const QueueStopTime = 614_400 * frame.Picosecond

// PauseLimit is the time within which 802.3 (31B.3.7) has a port obey PAUSE.
type PauseLimit struct {
	Speed  frame.Speed
	Quanta int64
	// Source is where the figure was read.
	Source string
}

const sonicTable = "SONiC's buffer_headroom_mellanox.lua"

// PauseLimits is in the order of speed. Where sources differ, it holds the longer
// time, so that no device is blamed in doubt.
var PauseLimits = [...]PauseLimit{
	{1 * frame.Gbps, 2, sonicTable},
	{10 * frame.Gbps, 67, sonicTable},
	{25 * frame.Gbps, 80, sonicTable},
	{40 * frame.Gbps, 118, sonicTable},
	{50 * frame.Gbps, 147, sonicTable},
	{100 * frame.Gbps, 394, sonicTable},
	{200 * frame.Gbps, 453, sonicTable},
	{400 * frame.Gbps, 905, sonicTable},
	{800 * frame.Gbps, 1810, "802.3df, unconfirmed; SONiC has 905"},
}
