package cli_test

import (
	"strings"
	"testing"
)

func TestCheckConfig(t *testing.T) {
	expect(t, 0, "check-config ../../deploy/pfcd.yaml", "is valid")
	t.Chdir(t.TempDir())
	write(t, "good.yaml", "jobs:\n  - name: storm\n    send: {interface: absent0, priority: 3, hold: true, duration: 1s}\n")
	expect(t, 0, "check-config good.yaml", "good.yaml is valid: 0 ports, 1 job", "job storm:", "pausing 3")
	expect(t, 0, "check-config good.yaml --json", `"ports": [],`, `"name": "storm",`)
	write(t, "typo.yaml", "# a comment\nmetrix: 8808\n")
	expect(t, 2, "check-config typo.yaml", "typo.yaml:2", "metrics")
	expect(t, 2, "check-config absent.yaml", "absent.yaml")
}

func TestAFileOfAnotherKindIsGivenItsCommand(t *testing.T) {
	t.Chdir("../../examples")
	const plan, test = "a plan of pauses, which is for: pfcd send -i PORT --plan storm.yaml", "a test, which is for: pfcd test incast.yaml"
	expect(t, 2, "test storm.yaml --sim", "storm.yaml:3", plan)
	expect(t, 2, "check-config storm.yaml", plan)
	expect(t, 2, "send -i absent0 --plan incast.yaml", test)
	expect(t, 2, "verify --sim --device incast.yaml", test)
	expect(t, 2, "test storm-test.yaml --sim", "pfcd run --config storm-test.yaml")
	expect(t, 2, "send -i absent0 --plan device.yaml", "pfcd verify --device device.yaml")

	t.Chdir(t.TempDir())
	for _, typo := range []string{
		"ports: {a: eth1}\npfc: [3]\nflow: []\nduration: 1s\n",
		"ports: {a: eth1}\nflows: []\nsteps: []\n",
		"jobs:\n  - name: a\n    test: {ports: {a: eth1}, flows: [], sped: 1G}\n",
	} {
		write(t, "typo.yaml", typo)
		if got := expect(t, 2, "check-config typo.yaml", "unknown key"); strings.Contains(got.stderr, "looks like") {
			t.Errorf("a typo is taken for another kind of file: %s", got.stderr)
		}
	}
}
