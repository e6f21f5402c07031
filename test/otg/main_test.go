// Package otg drives the built pfcd-otg with gosnappi, the API's own Go client, on
// virtual links. It is a module of its own, since that client takes minutes to compile.
package otg

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/open-traffic-generator/snappi/gosnappi"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
	"github.com/pfcd/pfcd/internal/report"
)

const (
	// serverVariable names a pfcd-otg to test in place of this tree's.
	serverVariable = "PFCD_TEST_OTG_BINARY"
	// processLimit ends a process that hangs.
	processLimit = 3 * time.Minute
)

func TestMain(m *testing.M) {
	for variable, name := range map[string]string{"PFCD_TEST_BINARY": "pfcd", serverVariable: "pfcd-otg"} {
		if err := build(variable, name); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	labtest.Enter()
	gosnappi.Logger().SetLogLevel(slog.LevelError) // it warns of each deprecated field that SONiC sets
	os.Exit(m.Run())
}

// build works in the main module, so that a program has the dependencies that it ships with.
func build(variable, name string) error {
	if os.Getenv(variable) != "" {
		return nil
	}
	binary, err := filepath.Abs("../../bin/under-test/otg/" + name)
	if err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-C", "../..", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./cmd/"+name)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return os.Setenv(variable, binary)
}

// transport is one way in which the client reaches the server.
type transport struct {
	name    string
	connect func(gosnappi.Api, *server)
}

var (
	overGRPC = transport{"gRPC", func(api gosnappi.Api, s *server) {
		api.NewGrpcTransport().SetLocation(s.grpc).SetRequestTimeout(time.Minute)
	}}
	overStreams = transport{"gRPC streams", func(api gosnappi.Api, s *server) {
		api.NewGrpcTransport().SetLocation(s.grpc).SetRequestTimeout(time.Minute).EnableGrpcStreaming()
	}}
	overHTTPS = transport{"HTTPS", func(api gosnappi.Api, s *server) {
		api.NewHttpTransport().SetLocation("https://" + s.https)
	}}
)

// onBoth runs a test over gRPC and HTTPS, and over any further transports.
func onBoth(t *testing.T, test func(*testing.T, transport), more ...transport) {
	t.Parallel()
	for _, via := range append(more, overGRPC, overHTTPS) {
		t.Run(via.name, func(t *testing.T) {
			t.Parallel()
			test(t, via)
		})
	}
}

type process struct {
	*exec.Cmd
	t   *testing.T
	dir string
}

// start runs a program with the given arguments, split at spaces. A test that fails shows its log.
func start(t *testing.T, program, format string, args ...any) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), processLimit)
	p := &process{t: t, dir: t.TempDir(), Cmd: exec.CommandContext(ctx, program, strings.Fields(fmt.Sprintf(format, args...))...)}
	p.Stdout, p.Stderr = p.create("stdout"), p.create("stderr")
	t.Cleanup(func() {
		cancel()
		_ = p.Wait()
		if t.Failed() {
			t.Logf("%s %s:\n%s", filepath.Base(program), p.Args[1], p.read("stderr"))
		}
	})
	labtest.Must(t, p.Start())
	return p
}

func (p *process) create(name string) *os.File {
	file, err := os.Create(filepath.Join(p.dir, name))
	labtest.Must(p.t, err)
	p.t.Cleanup(func() { _ = file.Close() })
	return file
}

func (p *process) read(name string) string {
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	labtest.Must(p.t, err)
	return string(text)
}

// report interrupts a job that was started with --json.
func (p *process) report() *report.Report {
	p.t.Helper()
	labtest.Must(p.t, p.Process.Signal(os.Interrupt))
	_ = p.Wait() // the status is the job's verdict, and the tests have their own
	r := new(report.Report)
	labtest.Must(p.t, json.Unmarshal([]byte(p.read("stdout")), r))
	return r
}

func awaitListener(t *testing.T, network, address string) {
	t.Helper()
	labtest.Eventually(t, "a listener at "+address, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), network, address)
		return err == nil && conn.Close() == nil
	})
}

var lastPort atomic.Int32

func freeAddress() string { return fmt.Sprintf("127.0.0.1:%d", 9000+lastPort.Add(1)) }

// startService returns the control socket of a service that has the given ports.
func startService(t *testing.T, ports ...string) string {
	dir, err := os.MkdirTemp("", "pfcd") // short, since a socket's path is limited
	labtest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	config, control := filepath.Join(dir, "pfcd.yaml"), filepath.Join(dir, "control.sock")
	text := fmt.Sprintf("metrics: %s\ncontrol: %s\nports: [%s]\n", freeAddress(), control, strings.Join(ports, ", "))
	labtest.Must(t, os.WriteFile(config, []byte(text), 0o600))
	service := start(t, labtest.Program(), "run --config %s", config)
	labtest.Eventually(t, "the service", func() bool { return strings.Contains(service.read("stderr"), "ready") })
	return control
}

type server struct {
	*process
	control, grpc, https string
}

func startServer(t *testing.T, control string) *server {
	s := &server{control: control, grpc: freeAddress(), https: freeAddress()}
	s.process = start(t, os.Getenv(serverVariable), "--control %s --grpc %s --https %s", control, s.grpc, s.https)
	awaitListener(t, "tcp", s.grpc)
	awaitListener(t, "tcp", s.https)
	return s
}
