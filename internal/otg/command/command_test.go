package command

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
)

// run opens no address: it returns the options that would have been served.
func run(t *testing.T, args ...string) (served *Options, status int, stderr string) {
	t.Helper()
	var text strings.Builder
	status = Run(t.Context(), append([]string{}, args...), &text, &text, func(_ context.Context, o *Options, _ *zap.Logger) error {
		served = o
		return nil
	})
	return served, status, text.String()
}

func TestTheDefaultsAreOnLoopback(t *testing.T) {
	o, status, said := run(t)
	if status != 0 || o.GRPC != "127.0.0.1:40051" || o.HTTPS != "127.0.0.1:8443" || o.GRPCTLS || o.Exposed || said != "" {
		t.Errorf("got %+v, status %d: %s", o, status, said)
	}
}

func TestAnOpenAddressIsWarnedOf(t *testing.T) {
	o, _, said := run(t, "--grpc", ":40051", "--https", "off", "--open-to-all", "--location", "a=b;1,2=eth1")
	if o.GRPC != ":40051" || o.HTTPS != "" || o.Locations["a=b;1,2"] != "eth1" || !strings.Contains(said, "anyone who can reach") {
		t.Errorf("got %+v: %s", o, said)
	}
}

func TestBadFlagsAreRefusedBeforeAnythingIsServed(t *testing.T) {
	notPEM := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(notPEM, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"--grpc :40051":                         "--grpc: other machines could reach",
		"--https 0.0.0.0:8443":                  "--https: other machines could reach",
		"--https [::]:8443":                     "add --open-to-all",
		"--grpc 192.0.2.1:1":                    "add --open-to-all",
		"--grpc 40051":                          "such as 127.0.0.1:8443",
		"--grpc off --https off":                "both off",
		"--open-to-all --client-ca " + notPEM:   "give one of them",
		"--grpc :1 --client-ca " + notPEM:       "holds no certificate",
		"--cert " + notPEM:                      "go together",
		"--cert " + notPEM + " --key " + notPEM: "--cert and --key: ",
		"--location eth1":                       "is not NAME=INTERFACE",
		"--location a=":                         "is not NAME=INTERFACE",
		"--location a=eth1 --location a=eth2":   "stands for both",
		"--log-level loud":                      "--log-level",
		"eth1":                                  "unknown command",
	} {
		if o, status, said := run(t, strings.Fields(args)...); o != nil || status != statusBadInput || !strings.Contains(said, want) {
			t.Errorf("%s: status %d: %s", args, status, said)
		}
	}
}

func TestAFailureToServeIsNotABadFlag(t *testing.T) {
	var said strings.Builder
	status := Run(t.Context(), []string{}, &said, &said, func(context.Context, *Options, *zap.Logger) error { return errors.New("taken") })
	if status != statusFailed || said.String() != "pfcd-otg: taken\n" {
		t.Errorf("status %d: %s", status, &said)
	}
}
