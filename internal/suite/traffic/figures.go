package traffic

import (
	"cmp"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/testbed"
)

// NotStarted returns the result of a test that an error has kept from beginning. file and lab may be nil.
func NotStarted(file *File, lab *Lab, err error) *Result {
	r := newResult(cmp.Or(file, &File{Name: "test", Device: &device.Device{Name: device.Unnamed}}), lab)
	if r.Error = err.Error(); file != nil {
		for _, e := range file.expectations {
			e.Result, e.Reason = report.Inconclusive, "the test did not run"
			r.Expectations = append(r.Expectations, e.Expectation)
		}
	}
	r.conclude()
	return r
}

func newResult(file *File, lab *Lab) *Result {
	r := &Result{
		Heading: report.NewHeading("test", time.Time{}, 0), Name: file.Name, Device: file.Device.Name, Bench: file.Device.Bench("", nil),
		Ports: []Port{}, Hosts: []Host{}, Flows: []Flow{}, Links: []report.Link{}, Expectations: []Expectation{}, Measurements: []report.Measurement{}, Warnings: []string{},
	}
	lab.describe(r)
	r.Warnings = append(r.Warnings, file.notes...)
	for i, p := range file.Test.Ports {
		r.Ports = append(r.Ports, Port{Name: file.PortName(i), Interface: p.Interface, Host: p.Host})
	}
	return r
}

func (r *Running) figures(measured *testbed.Result) *Result {
	result := newResult(r.file, r.lab)
	result.Bench = r.bench
	result.StartedAt, result.Seconds = r.startAt.UTC(), r.clock.Wall().Sub(r.began).Seconds()
	result.WindowSeconds = max(measured.Until.Sub(r.startAt), 0).Seconds()
	result.Warnings = append(result.Warnings, slices.Concat(r.warnings, measured.Warnings)...)
	for _, h := range measured.Hosts {
		result.Hosts = append(result.Hosts, Host{h.Name, h.Version, h.ClockOffset.Seconds(), h.ClockError.Seconds()})
	}
	for i := range measured.Ports {
		for _, link := range []report.Link{measured.Ports[i].Received, measured.Ports[i].Sent} {
			if link.Name != "" && !measured.Ports[i].Lost {
				link.Name, link.Interface = r.file.PortName(i), link.Name
				result.Links = append(result.Links, link)
			}
		}
	}
	for i := range measured.Flows {
		asked := &r.test.Flows[i]
		result.Flows = append(result.Flows, r.flow(asked, &measured.Flows[i]))
		result.Flows[i].forget(&measured.Ports[asked.From], &measured.Ports[asked.To])
	}
	return result
}

// describeBench takes each port's own speed, and says where a port is unless that is here.
func (r *Running) describeBench(hostname string, links []testbed.Link) {
	r.bench = r.file.Device.Bench(hostname, links)
	for i, p := range r.test.Ports {
		nic := &r.bench.Host.NICs[i]
		if nic.SpeedBPS = int64(cmp.Or(r.test.SpeedOf(i), links[i].Speed)); p.Host != "" {
			nic.Interface += " on " + p.Host
		}
	}
}

func (r *Running) flow(asked *testbed.Flow, m *testbed.FlowResult) Flow {
	active := m.Active.Seconds()
	f := Flow{
		Name: asked.Name, From: r.file.PortName(asked.From), To: r.file.PortName(asked.To), Priority: int(asked.Priority),
		TxFrames: m.Sent, RxFrames: m.Frames, TxBytes: m.SentBytes, RxBytes: m.Bytes,
		LostFrames: m.Missing(), LossPercent: 100 * float64(m.Missing()) / float64(max(m.Sent, 1)),
		HostDroppedFrames: m.HostDropped(), NotOfferedFrames: m.NotOffered,
		MisroutedFrames: m.Misrouted, ReorderedFrames: m.Reordered, DuplicateFrames: m.Duplicates, CEFrames: m.CE,
		ActiveSeconds: active, TxBPS: report.WireRate(m.Sent, m.SentBytes, active), RxBPS: report.WireRate(m.Frames, m.Bytes, active),
		ClockErrorSeconds: m.ClockError.Seconds(),
	}
	if l := &m.Latency; l.Frames > 0 {
		f.LatencyMinSeconds, f.LatencyMaxSeconds = new(l.Min.Seconds()), new(l.Max.Seconds())
		f.LatencyP50Seconds, f.LatencyP99Seconds = new(l.Quantile(0.5).Seconds()), new(l.Quantile(0.99).Seconds())
	}
	return f
}

// addHosts names the ports that are on other hosts, and tells of the clocks there.
func (r *Result) addHosts(t *report.Text) {
	for _, p := range r.Ports {
		if p.Host != "" {
			t.Printf("Port: %s is %s on %s", p.Name, p.Interface, p.Host)
		}
	}
	for _, h := range r.Hosts {
		t.Printf("Host: %s", h.Summary())
	}
}
