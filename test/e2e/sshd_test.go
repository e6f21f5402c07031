//go:build long

package e2e

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/host/lab/labtest"
)

// farHost is a network namespace with an sshd, which ssh knows as server2. The keys and
// both configs are its own.
type farHost struct {
	*lab.Host
	t      *testing.T
	folder string
	// management is this side of the link that carries ssh.
	management string
}

var farHosts atomic.Int32

func newFarHost(t *testing.T) *farHost {
	sshd, ssh := labtest.NeedTool(t, "/usr/sbin/sshd"), labtest.NeedTool(t, "ssh")
	if strings.Fields(fileText(t, "/proc/self/uid_map"))[2] == "1" {
		labtest.Lacks(t, "root, without which sshd cannot drop its privileges")
	}
	namespace, err := lab.NewHost()
	labtest.Must(t, err)
	t.Cleanup(func() { _ = namespace.Close() })
	h, subnet := &farHost{Host: namespace, t: t, folder: t.TempDir()}, fmt.Sprintf("198.18.%d.", farHosts.Add(1))
	var there string
	h.management, there = h.cable()
	labtest.Must(t, lab.AddAddress(h.management, netip.MustParsePrefix(subnet+"1/24")))
	labtest.Must(t, h.Do(func() error { return lab.AddAddress(there, netip.MustParsePrefix(subnet+"2/24")) }))

	for _, key := range []string{"host", "user", "stranger"} {
		labtest.Tool(t, "", "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", h.path(key))
	}
	h.write("known", subnet+"2 "+fileText(t, h.path("host.pub")))
	h.write("ssh_config", `Host stranger
  IdentityFile DIR/stranger
Host unknown
  UserKnownHostsFile /dev/null
Host !stranger *
  IdentityFile DIR/user
Host *
  HostName `+subnet+`2
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile DIR/known
  GlobalKnownHostsFile /dev/null
  KexAlgorithms curve25519-sha256
  RequestTTY force
`)
	h.write("sshd_config", `ListenAddress `+subnet+`2
HostKey DIR/host
AuthorizedKeysFile DIR/user.pub
PidFile none
StrictModes no
PermitUserRC no
SetEnv HOME=DIR PATH=DIR/there PFCD_CONTROL=DIR/control.sock
ForceCommand printf 'Welcome!\nNo new mail.'; eval "$SSH_ORIGINAL_COMMAND"
`)
	h.write("here/ssh", "#!/bin/sh\nexec "+ssh+" -F DIR/ssh_config \"$@\"\n")
	h.install(labtest.Program())

	// It gets a /run of its own, for the folder that it insists on.
	server := exec.CommandContext(t.Context(), labtest.NeedTool(t, "unshare"), "--mount", "sh", "-c",
		`mount -t tmpfs -o mode=755 none /run && mkdir -m 755 /run/sshd && exec "$@"`, "sh", sshd, "-D", "-e", "-f", h.path("sshd_config"))
	var log output
	server.Stderr, server.WaitDelay = &log, 1
	labtest.Must(t, h.Do(server.Start))
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			t.Logf("sshd:\n%s", &log)
		}
	})
	labtest.Eventually(t, "sshd", func() bool { return strings.Contains(log.String(), "Server listening") })
	return h
}

func (h *farHost) path(name string) string { return filepath.Join(h.folder, name) }

func (h *farHost) write(name, text string) {
	labtest.Must(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	labtest.Must(h.t, os.WriteFile(h.path(name), []byte(strings.ReplaceAll(text, "DIR", h.folder)), 0o700))
}

// install makes a program the host's pfcd. Each run leaves its process id in the file pid.
func (h *farHost) install(program string) {
	h.write("there/pfcd", "#!/bin/sh\necho $$ >DIR/pid\nexec "+program+" \"$@\"\n")
}

// cable returns the ends of a new link to the host.
func (h *farHost) cable() (here, there string) {
	here, there = labtest.Veth(h.t)
	labtest.Must(h.t, h.Adopt(there))
	labtest.Must(h.t, h.Do(func() error { return errors.Join(lab.SetUp(there, true), lab.AwaitRunning(there)) }))
	labtest.Must(h.t, lab.AwaitRunning(here))
	return here, there
}

// test starts "pfcd test" on a file, with the ssh that knows the host.
func (h *farHost) test(flags, format string, args ...any) *process {
	p := command(h.t, "test %s %s", writeFile(h.t, "test.yaml", fmt.Sprintf(format, args...)), flags)
	p.Env = append(p.Env, "PFCD_SSH=", "SUDO_UID=", "PATH="+h.path("here")+":"+os.Getenv("PATH"))
	return p.launch()
}
