package transport

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"go.uber.org/zap"
	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/pfcd/pfcd/internal/otg/command"
	"github.com/pfcd/pfcd/internal/service/connlimit"
)

const (
	// maxConnections holds for each listener, and maxCalls for each gRPC connection.
	maxConnections = 64
	maxCalls       = 8

	greetingLimit = 10 * time.Second
	callLimit     = 5 * time.Minute
)

// Server is the two listeners. Either is nil if it is off.
type Server struct {
	grpc, https net.Listener
	tls         *tls.Config
	grpcTLS     bool
	log         *zap.Logger
}

// Listen opens the addresses, so that one that is taken is an error before anything is served.
func Listen(options *command.Options, log *zap.Logger) (s *Server, err error) {
	s = &Server{log: log, grpcTLS: options.GRPCTLS}
	if s.tls, err = tlsConfig(options); err != nil {
		return nil, err
	}
	if s.grpc, err = listen("--grpc", options.GRPC); err != nil {
		return nil, err
	}
	if s.https, err = listen("--https", options.HTTPS); err != nil {
		if s.grpc != nil {
			_ = s.grpc.Close()
		}
		return nil, err
	}
	return s, nil
}

func listen(flag, address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; name another address with %s, or turn it off with %[2]s off", err, flag)
	}
	return listener, nil
}

func tlsConfig(options *command.Options) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientCAs: options.ClientCAs}
	if options.ClientCAs != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	if options.Certificate != nil {
		config.Certificates = []tls.Certificate{*options.Certificate}
		return config, nil
	}
	own, err := selfSigned()
	if err != nil {
		return nil, fmt.Errorf("cannot make a certificate: %w; name one with --cert and --key", err)
	}
	config.Certificates = []tls.Certificate{own}
	return config, nil
}

// Serve answers calls until ctx ends or a listener fails.
func (s *Server) Serve(ctx context.Context, api API) error {
	group, ctx := errgroup.WithContext(ctx)
	if s.grpc != nil {
		group.Go(func() error { return s.serveGRPC(ctx, api) })
	}
	if s.https != nil {
		group.Go(func() error { return s.serveHTTPS(ctx, api) })
	}
	return group.Wait()
}

func (s *Server) serveGRPC(ctx context.Context, api API) error {
	options := []grpc.ServerOption{
		// The margin is for the wrapping of a chunk of the largest size.
		grpc.MaxRecvMsgSize(MaxBody + 64), grpc.MaxConcurrentStreams(maxCalls), grpc.ConnectionTimeout(greetingLimit),
		// Clients connect again by themselves, so an idle one gives up its place.
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: callLimit, Time: time.Minute}),
	}
	if s.grpcTLS {
		options = append(options, grpc.Creds(credentials.NewTLS(s.tls)))
	}
	server := grpc.NewServer(options...)
	otg.RegisterOpenapiServer(server, grpcAPI{api: api})
	defer context.AfterFunc(ctx, server.Stop)()
	s.log.Info("serving gRPC", zap.Stringer("address", s.grpc.Addr()), zap.Bool("tls", s.grpcTLS))
	if err := server.Serve(netutil.LimitListener(s.grpc, maxConnections)); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

func (s *Server) serveHTTPS(ctx context.Context, api API) error {
	server := &http.Server{
		Handler: Handler(api), TLSConfig: s.tls.Clone(), ErrorLog: zap.NewStdLog(s.log), Protocols: new(http.Protocols),
		ReadHeaderTimeout: greetingLimit, ReadTimeout: callLimit, WriteTimeout: callLimit, MaxHeaderBytes: 64 << 10,
	}
	// With one call to a connection, the limit on connections bounds the bodies in memory too.
	server.Protocols.SetHTTP1(true)
	connlimit.Apply(server, maxConnections)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	s.log.Info("serving HTTPS", zap.Stringer("address", s.https.Addr()),
		zap.String("certificate_sha256", fmt.Sprintf("%x", sha256.Sum256(s.tls.Certificates[0].Certificate[0]))))
	if err := server.ServeTLS(s.https, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
