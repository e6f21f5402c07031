package otg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/service"
	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/testbed"
)

const (
	ms    = time.Millisecond
	ports = "ports: [{name: a, location: eth0}, {name: b, location: 'chassis;1;2'}]\n"
)

// scene is a generator on a simulated service, whose ports eth0 and eth1 a cable of 1G joins.
type scene struct {
	*Generator
	t       *testing.T
	host    *sim.Host
	service *service.Manager
	logged  *observer.ObservedLogs
	// gone is why the service cannot be reached, or nil.
	gone error
}

type serviceBed interface {
	testbed.Testbed
	testbed.Control
	testbed.Lister
}

type connection struct {
	serviceBed
	s *scene
}

func (c connection) Err() error { return c.s.gone }

func simulate(t *testing.T, play func(*scene)) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pfcd.yaml")
	err := os.WriteFile(path, []byte("ports: [eth0, eth1]"), 0o600)
	settings, loadErr := config.Load(path)
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	world := sim.NewWorld(1)
	leftOver := world.Run(func() {
		core, logged := observer.New(zap.InfoLevel)
		s := &scene{t: t, host: world.NewHost(sim.Server("server")), logged: logged}
		sim.Connect(s.host, "eth0", s.host, "eth1", sim.Cable{Speed: frame.Gbps})
		sim.Connect(s.host, "eth2", s.host, "eth3", sim.Cable{Speed: frame.Gbps})
		e := engine.New(engine.Config{Host: s.host, Log: zap.NewNop(), Persistent: true})
		defer e.Close()
		s.service = service.New(t.Context(), e)
		defer s.service.Close()
		s.check(s.service.Apply(settings, func() error { return nil }))
		s.Generator = NewGenerator(s.host, func(ctx context.Context) (Bed, error) {
			return connection{s.service.Testbed(ctx, service.TestbedOptions{Restricted: true}).(serviceBed), s}, s.gone
		}, map[string]string{"chassis;1;2": "eth1"}, zap.New(core))
		defer s.Close()
		play(s)
	})
	if leftOver != 0 {
		t.Errorf("%d goroutines outlive the generator", leftOver)
	}
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) wantError(err error, want string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.t.Errorf("got the error %v, want %q", err, want)
	}
}

// read fills a message from YAML, which is shorter to write than JSON.
func read[M proto.Message](s *scene, message M, text string) M {
	s.t.Helper()
	var tree map[string]any
	s.check(yaml.Unmarshal([]byte(text), &tree))
	document, err := structpb.NewStruct(tree)
	s.check(err)
	json, err := document.MarshalJSON()
	s.check(err)
	s.check(protojson.Unmarshal(json, message))
	return message
}

func (s *scene) sleep(length time.Duration) { host.Sleep(s.t.Context(), s.host, length) }

func (s *scene) tryConfig(text string) error {
	_, err := s.SetConfig(s.t.Context(), read(s, new(otg.Config), text))
	return err
}

func (s *scene) configure(rest string, flows ...string) {
	s.t.Helper()
	s.check(s.tryConfig(ports + rest + "\nflows: [" + strings.Join(flows, ",") + "]"))
}

// dataFlow goes from a to b.
func dataFlow(name string, pps int, more string) string {
	return fmt.Sprintf(`{name: %s, tx_rx: {port: {tx_name: a, rx_names: [b]}}, packet: [{ethernet: {pfc_queue: {value: 3}}}, {ipv4: {}}, {udp: {}}],
		size: {fixed: 200}, rate: {pps: %d}, metrics: {enable: true, latency: {enable: true}}, %s}`, name, pps, more)
}

func packets(count int) string { return fmt.Sprintf("duration: {fixed_packets: {packets: %d}}", count) }

// storm holds priority 3 of a, from b.
const storm = `{name: storm, tx_rx: {port: {tx_name: b, rx_names: [a]}}, rate: {pps: 59}, metrics: {enable: true},
	packet: [{pfcpause: {class_enable_vector: {value: 8}, pause_class_3: {value: 65535}}}]}`

const obeysPFC = "layer1: [{name: l, port_names: [a, b], flow_control: {ieee_802_1qbb: {}}}]"

// tryControl returns the warnings as one text.
func (s *scene) tryControl(text string) (string, error) {
	warning, err := s.SetControlState(s.t.Context(), read(s, new(otg.ControlState), text))
	return strings.Join(warning.GetWarnings(), "\n"), err
}

func (s *scene) control(text string) string {
	s.t.Helper()
	warnings, err := s.tryControl(text)
	s.check(err)
	return warnings
}

func (s *scene) transmit(state string, flows ...string) string {
	s.t.Helper()
	return s.control(fmt.Sprintf("traffic: {flow_transmit: {state: %s, flow_names: [%s]}}", state, strings.Join(flows, ",")))
}

func (s *scene) metrics(request string) *otg.MetricsResponse {
	s.t.Helper()
	reply, err := s.GetMetrics(s.t.Context(), read(s, new(otg.MetricsRequest), request))
	s.check(err)
	return reply
}

func (s *scene) flow(name string) *otg.FlowMetric {
	s.t.Helper()
	return s.metrics("flow: {flow_names: [" + name + "]}").FlowMetrics[0]
}

// wantFlow compares a flow's state and counts with a text such as "stopped 10/10".
func (s *scene) wantFlow(name, want string) {
	s.t.Helper()
	m := s.flow(name)
	if got := fmt.Sprintf("%s %d/%d", m.GetTransmit(), m.GetFramesRx(), m.GetFramesTx()); got != want {
		s.t.Errorf("flow %s is %s, want %s", name, got, want)
	}
}
