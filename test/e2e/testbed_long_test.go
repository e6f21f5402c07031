//go:build long

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/host/lab/labtest"
	"github.com/pfcd/pfcd/internal/host/rt"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/remote/far"
	"github.com/pfcd/pfcd/internal/testbed"
)

func fabricOf(ports ...string) *testbed.Fabric {
	fabric := &testbed.Fabric{Classifier: frame.Classifier{Map: frame.RoCEMap()}}
	for _, name := range ports {
		fabric.Ports = append(fabric.Ports, testbed.Port{Interface: name})
	}
	return fabric
}

func (s *service) restricted() *far.Client {
	bed, err := far.DialRestricted(s.t.Context(), rt.Clock{}, s.control)
	labtest.Must(s.t, err)
	s.t.Cleanup(bed.Close)
	return bed
}

func (s *service) open(ports ...string) *far.Client {
	bed := s.restricted()
	labtest.Must(s.t, bed.Open(fabricOf(ports...)))
	return bed
}

func via(own, gateway string) testbed.DeviceAddress {
	return testbed.DeviceAddress{IP: netip.MustParseAddr(own), Gateway: netip.MustParseAddr(gateway)}
}

func awaitNeighbors(t *testing.T, bed *far.Client) (macs []string) {
	labtest.Eventually(t, "the gateways", func() bool {
		rows, err := bed.Neighbors()
		labtest.Must(t, err)
		macs = nil
		for _, row := range rows {
			if row.Resolved {
				macs = append(macs, row.MAC.String())
			}
		}
		return len(macs) == len(rows)
	})
	return macs
}

func readCapture(t *testing.T, bed *far.Client, port int) (all []testbed.CapturedFrame, summary testbed.CaptureSummary) {
	summary, err := bed.StopCapture(port)
	labtest.Must(t, err)
	for len(all) < summary.Frames {
		frames, err := bed.ReadCapture(port, len(all))
		labtest.Must(t, err)
		all = append(all, frames...)
	}
	return all, summary
}

func TestLongDevicesAndALinuxRouterFindEachOther(t *testing.T) {
	t.Parallel()
	port, theirs := labtest.Veth(t)
	routerMAC := macOf(t, theirs)
	router, err := lab.NewHost()
	labtest.Must(t, err)
	defer router.Close()
	labtest.Must(t, router.Adopt(theirs))
	var socket *net.UDPConn
	labtest.Must(t, router.Do(func() (err error) {
		setUp := errors.Join(lab.Sysctl("net/ipv6/conf/"+theirs+"/disable_ipv6", "0"), lab.SetUp(theirs, true),
			lab.AddAddress(theirs, netip.MustParsePrefix("2001:db8::1/64")), lab.AddAddress(theirs, netip.MustParsePrefix("192.0.2.1/24")), lab.AwaitRunning(theirs))
		socket, err = net.ListenUDP("udp", nil)
		return errors.Join(setUp, err)
	}))
	defer socket.Close()
	labtest.Must(t, lab.AwaitRunning(port))

	bed := startService(t, "ports: [%s]", port).open(port)
	// The second device never asks, so the router has to.
	asking := testbed.Device{MAC: frame.MAC{2, 1}, Addresses: []testbed.DeviceAddress{via("192.0.2.2", "192.0.2.1"), via("2001:db8::2", "2001:db8::1")}}
	quiet := testbed.Device{MAC: frame.MAC{2, 2}, Addresses: []testbed.DeviceAddress{{IP: netip.MustParseAddr("192.0.2.3")}, {IP: netip.MustParseAddr("2001:db8::3")}}}
	labtest.Must(t, bed.SetDevices([]testbed.Device{asking, quiet}))
	if macs := awaitNeighbors(t, bed); len(macs) != 2 || macs[0] != routerMAC || macs[1] != routerMAC {
		t.Errorf("the router at %s was found at %v", routerMAC, macs)
	}
	labtest.Must(t, bed.StartCapture(0, testbed.CaptureSettings{Filters: []testbed.CaptureFilter{{Value: quiet.MAC[:]}}}))
	payload := bytes.Repeat([]byte("payload "), 125)
	for _, a := range quiet.Addresses {
		_, err = socket.WriteToUDPAddrPort(payload, netip.AddrPortFrom(a.IP, 9))
		labtest.Must(t, err)
	}
	labtest.Eventually(t, "the datagrams", func() bool {
		counters, err := bed.Counters()
		return err == nil && counters[0].BytesReceived > 2*uint64(len(payload))+400
	})
	frames, _ := readCapture(t, bed, 0)
	if len(frames) != 2 || !bytes.HasSuffix(frames[0].Data, payload) || !bytes.HasSuffix(frames[1].Data, payload) {
		t.Errorf("captured %+v", frames)
	}
}

func TestLongARestrictedTestbedControlsItsPorts(t *testing.T) {
	t.Parallel()
	a, b := labtest.Veth(t)
	other, _ := labtest.Veth(t)
	s := startService(t, "ports: [%s, %s]", a, b)
	if err := s.restricted().Open(fabricOf(other)); err == nil || !strings.Contains(err.Error(), "not among the service's ports") {
		t.Errorf("a port that is not in the config: %v", err)
	}
	bed, before := s.open(a, b), arrivedAt(t, b)

	// The kernel takes the outer tag off each frame, and the same addresses are in each VLAN.
	var devices []testbed.Device
	for i, vlans := range [][]testbed.DeviceVLAN{nil, {{ID: 7}}, {{TPID: frame.TypeQinQ, ID: 7}, {ID: 9}}} {
		devices = append(devices,
			testbed.Device{MAC: frame.MAC{2, byte(i)}, VLANs: vlans, Addresses: []testbed.DeviceAddress{via("192.0.2.2", "192.0.2.1"), via("2001:db8::2", "2001:db8::1")}},
			testbed.Device{Port: 1, MAC: frame.MAC{6, byte(i)}, VLANs: vlans, Addresses: []testbed.DeviceAddress{{IP: netip.MustParseAddr("192.0.2.1")}, {IP: netip.MustParseAddr("2001:db8::1")}}})
	}
	labtest.Must(t, bed.SetDevices(devices))
	for i, mac := range awaitNeighbors(t, bed) {
		if mac != fmt.Sprintf("06:%02d:00:00:00:00", i/2) {
			t.Errorf("neighbor %d is at %s", i, mac)
		}
	}
	labtest.Must(t, bed.SetDevices(nil))

	// A burst at line rate, which fits the capture ring however late that is read.
	const burst = 2000
	test := &testbed.Test{Fabric: *fabricOf(a, b), Patient: true}
	flow := test.NewFlow(0, 1, 3)
	flow.Size, flow.Count = 1024, burst
	test.Flows = []testbed.Flow{flow}
	play := func() *testbed.Result {
		run, err := bed.Prepare(t.Context(), test)
		labtest.Must(t, err)
		result, err := testbed.Play(t.Context(), rt.Clock{}, test, run)
		labtest.Must(t, err)
		return result
	}
	labtest.Must(t, bed.StartCapture(1, testbed.CaptureSettings{Filters: []testbed.CaptureFilter{{Layer: testbed.LayerIPv4, Value: []byte{0x45}}}}))
	play()
	frames, summary := readCapture(t, bed, 1)
	distinct := map[string]bool{}
	for _, f := range frames {
		if distinct[string(f.Data)] = true; len(f.Data) != 1020 || f.Length != 1020 || time.Since(time.Unix(0, f.UnixNano)).Abs() > time.Minute {
			t.Fatalf("a frame of %d has %d of %d bytes", f.UnixNano, len(f.Data), f.Length)
		}
	}
	counters, err := bed.Counters()
	labtest.Must(t, err)
	if len(distinct) != burst || summary != (testbed.CaptureSummary{Frames: burst}) || counters[1].FramesReceived < max(burst, arrivedAt(t, b)-before) ||
		counters[0].FramesSent != counters[1].FramesReceived || counters[0].BytesSent != counters[1].BytesReceived {
		t.Errorf("captured %d distinct frames (%+v), and counted %+v", len(distinct), summary, counters)
	}

	labtest.Must(t, bed.SetLinks([]int{1}, false))
	test.Length = 100 * time.Millisecond
	test.Flows[0].SetRate(respond.Rate{PPS: 1000})
	if result := play(); result.Flows[0].Sent != 0 || !strings.Contains(fmt.Sprint(result.Doubts), "the link was down on "+a) {
		t.Errorf("without a link it sent %d frames, with the doubts %q", result.Flows[0].Sent, result.Doubts)
	}
	bed.Close()
	s.open(a, b)
}

func TestLongALinkNeedsTheRightToChangeIt(t *testing.T) {
	t.Parallel()
	port, _ := labtest.Veth(t)
	s := newService(t, "ports: [%s]", port)
	s.Path, s.Args = labtest.NeedTool(t, "setpriv"), append([]string{"setpriv", "--bounding-set=-net_admin", "--inh-caps=-net_admin"}, s.Args...)
	if err := s.begin().open(port).SetLinks([]int{0}, false); err == nil || !strings.Contains(err.Error(), "net-admin.conf") {
		t.Errorf("got %v", err)
	}
}
