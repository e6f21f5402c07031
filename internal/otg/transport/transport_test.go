package transport

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/pfcd/pfcd/internal/otg/command"
)

// echo answers with the names of a config's ports as warnings.
type echo struct{ API }

var largeFile = bytes.Repeat([]byte("capture"), 700_000)

func (echo) GetVersion() *otg.Version { return &otg.Version{AppVersion: new("1")} }

func (echo) SetConfig(_ context.Context, config *otg.Config) (*otg.Warning, error) {
	warning := new(otg.Warning)
	for _, p := range config.Ports {
		switch warning.Warnings = append(warning.Warnings, p.GetName()); p.GetName() {
		case "bad":
			return nil, Refusef("one\ntwo \xff\x1b")
		case "broken":
			return nil, errors.New("gone")
		}
	}
	return warning, nil
}

func (echo) GetCapture(context.Context, *otg.CaptureRequest) ([]byte, error) { return largeFile, nil }

func (echo) GetMetrics(context.Context, *otg.MetricsRequest) (*otg.MetricsResponse, error) {
	return &otg.MetricsResponse{FlowMetrics: []*otg.FlowMetric{{Name: new(`"1e-7`), FramesTx: new(uint64(0)), Loss: new(float32(1e-7))}}}, nil
}

// compact takes out the spaces that protojson puts in at random.
func compact(text string) string { return strings.NewReplacer(", ", ",", ": ", ":").Replace(text) }

func TestTheHTTPForm(t *testing.T) {
	const json = "Content-Type=application/json"
	for _, c := range []struct {
		call, header, body string
		status             int
		want               string
	}{
		{"POST /config", json, `{}`, 200, `{}`},
		{"POST /config", json + "; charset=utf-8", `{"ports":[{"name":"a"}]}`, 200, `{"warnings":["a"]}`},
		{"POST /config", json, `{"ports":[{"name":"bad"}]}`, 400, `{"code":400,"kind":"validation","errors":["one","two ` + "\ufffd" + `\\x1b"]}`},
		{"POST /config", json, `{"ports":[{"name":"broken"}]}`, 500, `{"code":500,"kind":"internal","errors":["gone"]}`},
		{"POST /config", json, `{"prots":[]}`, 400, `unknown field \"prots\"`},
		{"POST /config", json, ``, 400, `not a valid Config`},
		{"POST /config", json, strings.Repeat(" ", MaxBody+1), 413, `larger than 8 MiB`},
		{"POST /config", "Content-Type=text/plain", `{}`, 415, `must be JSON`},
		{"POST /config", "Accept=*/*", `{}`, 415, `must be JSON`},
		{"GET /capabilities/version", "Origin=https://example.com", ``, 403, `web pages`},
		{"OPTIONS /config", json, ``, 405, `takes only GET,PATCH,POST`},
		{"GET /", json, ``, 404, `/monitor/metrics`},
		{"PATCH /config/append", json, `{}`, 400, `append_config is not supported`},
		{"POST /monitor/metrics", json, `{}`, 200, `{"flow_metrics":[{"name":"\"1e-7","frames_tx":"0","loss":0.0000001}]}`},
	} {
		method, path, _ := strings.Cut(c.call, " ")
		// Without a length, the limit must hold while reading.
		request, reply := httptest.NewRequestWithContext(t.Context(), method, path, io.MultiReader(strings.NewReader(c.body))), httptest.NewRecorder()
		key, text, _ := strings.Cut(c.header, "=")
		request.Header.Set(key, text)
		Handler(echo{}).ServeHTTP(reply, request)
		if got := compact(reply.Body.String()); reply.Code != c.status || !strings.Contains(got, c.want) || reply.Header().Get("Content-Type") != "application/json" {
			t.Errorf("%s with %s: got %d %s, want %d %s", c.call, c.header, reply.Code, got, c.status, c.want)
		}
	}
}

func serve(t *testing.T, options command.Options) *Server {
	t.Helper()
	options.GRPC, options.HTTPS = "127.0.0.1:0", "127.0.0.1:0"
	s, err := Listen(&options, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- s.Serve(t.Context(), echo{}) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return s
}

func dial(t *testing.T, s *Server, security credentials.TransportCredentials) otg.OpenapiClient {
	t.Helper()
	conn, err := grpc.NewClient(s.grpc.Addr().String(), grpc.WithTransportCredentials(security))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return otg.NewOpenapiClient(conn)
}

func configWith(port string) *otg.Config { return &otg.Config{Ports: []*otg.Port{{Name: &port}}} }

func TestTheGRPCForm(t *testing.T) {
	client := dial(t, serve(t, command.Options{}), insecure.NewCredentials())
	if reply, err := client.SetConfig(t.Context(), new(otg.SetConfigRequest)); err != nil || reply.Warning == nil {
		t.Errorf("an empty request got %v: %v", reply, err)
	}
	_, err := client.SetConfig(t.Context(), &otg.SetConfigRequest{Config: configWith("bad")})
	if s := status.Convert(err); s.Code() != codes.InvalidArgument || !strings.HasPrefix(compact(s.Message()), `{"code":400,"kind":"validation","errors":["one",`) {
		t.Errorf("a refusal is %v", err)
	}

	stream := func(whole []byte, size int) (*otg.SetConfigResponse, error) {
		call, err := client.StreamSetConfig(t.Context())
		if err != nil {
			return nil, err
		}
		for chunk := range slices.Chunk(whole, size) {
			_ = call.Send(&otg.Data{Datum: chunk}) // the reply tells
		}
		return call.CloseAndRecv()
	}
	whole, _ := proto.Marshal(configWith("in pieces"))
	if reply, err := stream(whole, 3); !slices.Equal(reply.GetWarning().GetWarnings(), []string{"in pieces"}) {
		t.Errorf("a streamed config got %v: %v", reply, err)
	}
	if _, err := stream(make([]byte, MaxBody+1), chunkSize); !strings.Contains(status.Convert(err).Message(), "larger than 8 MiB") {
		t.Errorf("too many chunks got %v", err)
	}

	var file []byte
	chunks, err := client.StreamGetCapture(t.Context(), new(otg.GetCaptureRequest))
	for err == nil {
		var chunk *otg.Data
		chunk, err = chunks.Recv()
		file = append(file, chunk.GetDatum()...)
	}
	if !errors.Is(err, io.EOF) || !bytes.Equal(file, largeFile) {
		t.Errorf("a capture larger than a client's limit came as %d bytes: %v", len(file), err)
	}
}

// clientCertificate returns one that is its own authority.
func clientCertificate(t *testing.T) (tls.Certificate, *x509.CertPool) {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, poolOf(t, der)
}

func poolOf(t *testing.T, der []byte) *x509.CertPool {
	t.Helper()
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	pool := x509.NewCertPool()
	pool.AddCert(certificate)
	return pool
}

func TestAClientCAAdmitsOnlyItsClients(t *testing.T) {
	known, authority := clientCertificate(t)
	stranger, _ := clientCertificate(t)
	s := serve(t, command.Options{ClientCAs: authority, GRPCTLS: true})
	for name, certificates := range map[string][]tls.Certificate{"known": {known}, "a stranger": {stranger}, "none": nil} {
		config := &tls.Config{RootCAs: poolOf(t, s.tls.Certificates[0].Certificate[0]), Certificates: certificates}
		_, grpcErr := dial(t, s, credentials.NewTLS(config)).GetVersion(t.Context(), new(emptypb.Empty))
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+s.https.Addr().String()+"/capabilities/version", nil)
		reply, httpErr := (&http.Transport{TLSClientConfig: config}).RoundTrip(request)
		if httpErr == nil {
			_ = reply.Body.Close()
		}
		if admitted := name == "known"; (grpcErr == nil) != admitted || (httpErr == nil) != admitted {
			t.Errorf("%s: gRPC: %v; HTTPS: %v", name, grpcErr, httpErr)
		}
	}
	if _, err := dial(t, s, insecure.NewCredentials()).GetVersion(t.Context(), new(emptypb.Empty)); err == nil {
		t.Error("gRPC without TLS got in")
	}
}
