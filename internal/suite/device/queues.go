package device

import (
	"cmp"
	"slices"

	"github.com/pfcd/pfcd/frame"
	core "github.com/pfcd/pfcd/internal/dcb/bridge"
	"github.com/pfcd/pfcd/internal/dcb/sizing"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/bridge"
	"github.com/pfcd/pfcd/internal/job/station"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// queueKeys each take one value, or a map by priority.
var queueKeys = []string{"xoff", "xon", "headroom", "lossy-buffer", "cell", "ecn-min", "ecn-max", "ecn-pmax", "ecn-at", "asymmetric"}

// Queue is what the description states of one priority's buffer. Sizes are in bytes of the
// buffer, and 0 if they are not stated.
type Queue struct {
	// An XON of 1 resumes when the buffer is empty. LossyBuffer is for a priority without PFC.
	XOFF, XON, Headroom, LossyBuffer, Cell int
	// ECN is off unless its Max is stated. If they are not, its PMax is 1 and it marks at dequeue.
	ECN                     core.ECN
	StatesPMax, StatesECNAt bool
}

// HeadroomOf returns that of one priority.
func (d *Device) HeadroomOf(p frame.Priority) int { return cmp.Or(d.Queues[p].Headroom, d.Headroom) }

// Room returns the bytes of a priority's buffer that a frame takes, as far as the description tells.
func (d *Device) Room(p frame.Priority, size int) int {
	return sizing.Cells{Size: d.Queues[p].Cell, Overhead: d.CellOverhead}.Room(size)
}

// Obeyed returns the priorities on which the device obeys PFC.
func (d *Device) Obeyed() frame.Priorities { return d.Lossless | d.Asymmetric }

// SettleHeadroom sets Headroom to the least of any lossless priority. One that states none has the given one.
func (d *Device) SettleHeadroom(unstated int) {
	var each []int
	for p := range (d.Lossless & frame.AllPriorities).All() {
		each = append(each, cmp.Or(d.HeadroomOf(p), unstated))
	}
	if d.Headroom = cmp.Or(d.Headroom, unstated); each != nil {
		d.Headroom = slices.Min(each)
	}
}

func (d *Device) readQueues(root *yamlfile.Node) error {
	var (
		form            bridge.ProfileForm
		headroom, lossy job.ByPriority[int]
		asymmetric      job.ByPriority[bool]
	)
	options := append(form.Options(), headroom.Option("headroom", "", "", "100kB", option.Size(1, station.MaxBuffer)),
		lossy.Option("lossy-buffer", "", "", "1MB", option.Size(frame.MinSize, station.MaxBuffer)), asymmetric.Option("asymmetric", "", "", "true", value.Bool))
	own := only(root, queueKeys)
	settings, err := option.FromNode(own, "a device", options)
	if err != nil {
		return err
	}
	if err := cmp.Or(option.Given{}.Apply(options, settings), form.CheckECN()); err != nil {
		return option.Locate(err, own)
	}
	// A flag that replaces the lossless priorities leaves the file's figures for the others unused, on purpose.
	if pfc := root.Get("pfc"); pfc != nil && pfc.Line > 0 {
		lossless := d.Lossless & frame.AllPriorities
		if err := cmp.Or(checkNamed(own, "xoff", &form.XOFF, lossless), checkNamed(own, "xon", &form.XON, lossless),
			checkNamed(own, "lossy-buffer", &lossy, frame.AllPriorities&^lossless)); err != nil {
			return err
		}
	}
	if !headroom.Named {
		d.Headroom = headroom.Of[0]
	}
	for p := range frame.AllPriorities.All() {
		q := &d.Queues[p]
		*q = Queue{XOFF: form.XOFF.Of[p], XON: form.XON.Of[p], Headroom: headroom.Of[p], LossyBuffer: lossy.Of[p], Cell: form.Cell.Of[p], ECN: form.ECN(p)}
		if q.XOFF > 0 && q.XON >= q.XOFF {
			return own.Get("xon").Errorf(`xon: %d is not below "xoff" %d; a queue must resume below where it pauses`, q.XON, q.XOFF)
		}
		if form.XON.Given.Has(p) {
			q.XON = max(q.XON, 1)
		}
		if q.ECN.Max > 0 {
			q.StatesPMax, q.StatesECNAt = form.PMax.Given.Has(p), form.At.Given.Has(p)
		}
		if asymmetric.Of[p] {
			d.Asymmetric |= 1 << p
		}
	}
	return yamlfile.Field(root, "cell-overhead", &d.CellOverhead, option.Size(0, bridge.MaxCell))
}

// checkNamed refuses a value for a priority on which it could have no effect.
func checkNamed(root *yamlfile.Node, key string, values *job.ByPriority[int], allowed frame.Priorities) error {
	if stray := values.Given &^ allowed; values.Named && stray != 0 {
		return root.Get(key).Errorf(`%s: has no effect on priority %s; remove that, or change "pfc"`, key, stray)
	}
	return nil
}

// only returns a map with some of another's keys.
func only(root *yamlfile.Node, keys []string) *yamlfile.Node {
	children := slices.DeleteFunc(slices.Clone(root.Children), func(n *yamlfile.Node) bool { return !slices.Contains(keys, n.Key) })
	return &yamlfile.Node{Kind: yamlfile.Map, Line: root.Line, Children: children}
}
