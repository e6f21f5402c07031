package command

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/pfcd/pfcd/internal/text/value"
)

// Options is the flags, checked.
type Options struct {
	Control string
	// An address is "" if its listener is off.
	GRPC, HTTPS string
	GRPCTLS     bool
	// Certificate is nil for a self-signed one, and ClientCAs if clients need none.
	Certificate *tls.Certificate
	ClientCAs   *x509.CertPool
	// Exposed is set if other machines get in without a certificate.
	Exposed bool
	// Locations has the interface for each further name of a port.
	Locations map[string]string
}

// flags is the command line as it was typed.
type flags struct {
	control, grpc, https, cert, key, clientCA, logLevel, logFormat string
	locations                                                      []string
	grpcTLS, openToAll                                             bool
}

func (f *flags) parse() (o *Options, err error) {
	o = &Options{Control: f.control, GRPCTLS: f.grpcTLS || f.clientCA != ""}
	if f.openToAll && f.clientCA != "" {
		return nil, errors.New("--open-to-all admits everyone, and --client-ca only some; give one of them")
	}
	if o.GRPC, err = f.address(f.grpc, o); err != nil {
		return nil, fmt.Errorf("--grpc: %w", err)
	}
	if o.HTTPS, err = f.address(f.https, o); err != nil {
		return nil, fmt.Errorf("--https: %w", err)
	}
	if o.GRPC == "" && o.HTTPS == "" {
		return nil, errors.New("--grpc and --https are both off; give one of them an address")
	}
	if o.Locations, err = parseLocations(f.locations); err != nil {
		return nil, fmt.Errorf("--location: %w", err)
	}
	if o.Certificate, err = loadCertificate(f.cert, f.key); err != nil {
		return nil, err
	}
	if o.ClientCAs, err = loadAuthorities(f.clientCA); err != nil {
		return nil, fmt.Errorf("--client-ca: %w", err)
	}
	return o, nil
}

// address resolves a name once, so that the address that is judged is the one that is opened.
func (f *flags) address(text string, o *Options) (string, error) {
	if text == "off" || text == "" {
		return "", nil
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return "", fmt.Errorf("%w; write an address and a port, such as 127.0.0.1:8443, or off", err)
	}
	if !address.IP.IsLoopback() && f.clientCA == "" {
		if !f.openToAll {
			return "", fmt.Errorf("other machines could reach %s and pause your links; ask for client certificates with --client-ca, or add --open-to-all", value.Quote(text))
		}
		o.Exposed = true
	}
	return address.String(), nil
}

func parseLocations(pairs []string) (map[string]string, error) {
	locations := map[string]string{}
	for _, pair := range pairs {
		at := strings.LastIndex(pair, "=")
		name, port := pair[:max(at, 0)], pair[at+1:]
		if name == "" || port == "" {
			return nil, fmt.Errorf("%s is not NAME=INTERFACE, such as 'chassis;1;2=eth1'", value.Quote(pair))
		}
		if other, taken := locations[name]; taken && other != port {
			return nil, fmt.Errorf("%s stands for both %s and %s; give it once", value.Quote(name), value.Quote(other), value.Quote(port))
		}
		locations[name] = port
	}
	return locations, nil
}

func loadCertificate(cert, key string) (*tls.Certificate, error) {
	if (cert == "") != (key == "") {
		return nil, errors.New("--cert and --key go together; give both, or neither for a self-signed certificate")
	}
	if cert == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("--cert and --key: %w", err)
	}
	return &pair, nil
}

func loadAuthorities(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", value.Quote(path))
	}
	return pool, nil
}
