package cli_test

import (
	"encoding/json"
	"strings"
	"testing"
)

// FuzzCalculators runs the commands that open no port.
func FuzzCalculators(f *testing.F) {
	commands := []string{"headroom", "credits", "quanta"}
	f.Add(uint8(0), "--speed 100G,400G --cable 3m,300m --mtu 9000 --response 2us")
	f.Add(uint8(1), "--speed 32GFC --distance 10km")
	f.Add(uint8(2), "--speed 10G 200 us")
	f.Fuzz(func(t *testing.T, command uint8, flags string) {
		if strings.Contains(flags, "/") {
			return // it could name any file of this machine
		}
		got := run(t, commands[int(command)%len(commands)]+" --json "+flags)
		switch {
		case got.status == 1:
			t.Errorf("pfcd blames itself: %s", got.stderr)
		case got.status == 2 && (got.stderr == "" || strings.ContainsRune(got.stderr, 0x1b)):
			t.Errorf("the message is not fit for a terminal: %q", got.stderr)
		case strings.HasPrefix(got.stdout, "{") && !json.Valid([]byte(got.stdout)):
			t.Errorf("not JSON: %s", got.stdout)
		}
	})
}
