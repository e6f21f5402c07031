package cli_test

import "testing"

func TestEveryLiveCommandReadsADeviceFile(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "bad.yaml", "pfc: 3\nxoff: lots\n")
	write(t, "test.yaml", "ports: {a: x, b: y}\nflows: [{from: a, to: b, rate: 1M, count: 1}]\n")
	for _, command := range []string{"send", "respond", "sink", "switch", "watch", "dcbx", "doctor", "analyze none.pcapng", "test test.yaml --sim", "verify --sim"} {
		expect(t, 2, command+" --device bad.yaml", `bad.yaml:2: xoff: "lots"`)
	}
}

func TestADeviceFileGivesWhatNoFlagDoes(t *testing.T) {
	inFolderWithCaptures(t)
	write(t, "leaf.yaml", "speed: 25G\ndscp-map: {0: 5}\n")
	const line = "analyze good.pcapng --json "
	for device, flags := range map[string]string{
		"":               "--speed 25G --dscp-map 0=5",
		"--speed 40G":    "--speed 40G --dscp-map 0=5",
		"--classify pcp": "--speed 25G --classify pcp",
	} {
		got := expect(t, 0, line+"--device leaf.yaml "+device).stdout
		if got != run(t, line+flags).stdout || got == run(t, line+device).stdout {
			t.Errorf("the file with %q has no effect, or another than %q", device, flags)
		}
	}
	expect(t, 2, "analyze good.pcapng --device leaf.yaml --html leaf.yaml", "the device file")
}

func TestTheDeviceFlagReplacesATestsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "leaf.yaml", "speed: 25G\npfc: 3\n")
	write(t, "test.yaml", "device: gone.yaml\nports: {a: x, b: y}\nflows: [{from: a, to: b, rate: 1M, count: 1}]\n")
	expect(t, 0, "test test.yaml --sim --device leaf.yaml --json", "25000000000")
}

func TestAnyOfItsOwnKeysMakesADeviceFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, text := range []string{"speed: 100G", "ports: [a, b]\nxoff: 1MB", "Model: X9"} {
		write(t, "leaf.yaml", text)
		expect(t, 0, "check-config leaf.yaml", "is valid: a device")
	}
}

func TestAPlanIsNotTakenForAFaultyConfigOrTest(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, head := range []string{"seed: 7", "duration: 1s"} {
		write(t, "plan.yaml", head+"\nsteps: [{priority: 3, hold: 1s}]")
		expect(t, 2, "check-config plan.yaml", "plan.yaml:2: this is a plan")
	}
}

func TestTheSimulatedSwitchIsNotHeldToARealOnesAddress(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "leaf.yaml", "pfc: 3\nhost-rate: 10M\npause-source: 02:00:00:00:00:01\n")
	expect(t, 0, "verify pfc.pause-source --sim --device leaf.yaml", "1 passed")
}

func TestALossyBufferThatNeverOverflowedProvesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "leaf.yaml", "pfc: 3\nhost-rate: 10M\nasymmetric: true\nlossy-buffer: 2MB\n")
	expect(t, 4, "verify pfc.asymmetric --sim --device leaf.yaml --fault send-lossy", "1 skipped", "overflows")
}

func TestAHostTooSlowForTheThresholdSkipsWhatNeedsPauses(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "leaf.yaml", "pfc: 3\nhost-rate: 10M\nxoff: 2MB\nvictim-flows: true\npause-source: unicast\n")
	expect(t, 4, "verify pfc.victim pfc.pause-source --sim --device leaf.yaml", "2 skipped", "faster host")
}
