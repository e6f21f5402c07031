package far

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/version"
	"github.com/pfcd/pfcd/pacer"
)

// client returns one that has not opened its ports, and a short test for the port b.
func (s *scene) client() (*Client, *testbed.Test) {
	c, err := s.dial(s.T.Context(), s.Near, "")
	s.must(err)
	s.fabric = (&end{name: "two"}).view(s.fabric)
	pauses := storm(1, 0, 0)
	pauses.Plan.Steps = []pacer.Step{pacer.Duty(pauses.Plan.Steps[0], time.Millisecond, 2*time.Millisecond)}
	return c, &testbed.Test{Fabric: s.fabric, Length: 3 * time.Millisecond, Flows: []testbed.Flow{s.flow(1, 0, 3)}, Pauses: []testbed.Pauses{pauses}}
}

func TestRequestsOutOfTurnAndFilesAreRefused(t *testing.T) {
	inScene(t, func(s *scene) {
		c, test := s.client()
		defer c.Close()
		wantError(t, c.ask(opPrepare, test, nil), "no ports are open")
		wantError(t, c.ask("reboot", nil, nil), "no operation")
		s.must(c.Open(&s.fabric))
		wantError(t, c.Open(&s.fabric), "only once")
		wantError(t, c.ask(opRead, nil, nil), "no test is prepared")
		wantError(t, c.ask(opDCBX, offerRequest{Port: 0}, nil), "the port is out of range")
		wantError(t, c.ask(opPrepare, map[string]int{"Later": 1}, nil), `unknown field "Later"`)
		writing := *test
		writing.Capture = t.TempDir() + "/capture"
		wantError(t, c.ask(opPrepare, writing, nil), "may not write a file")

		run := s.prepare(c, test)
		wantError(t, c.ask(opPrepare, test, nil), "prepared already")
		wantError(t, c.ask(opRead, nil, nil), "has not started")
		wantError(t, c.ask(opStart, time.Time{}, nil), "100 days")
		testbed.Start(s.Near, run)
		wantError(t, c.ask(opStart, s.Near.Wall(), nil), "started already")
		wantError(t, c.ask(opSteer, steerRequest{Flow: -1}, nil), "the flow is out of range")
		_, err := run.Stop()
		s.must(err)
	})
}

// try runs a test as it came, if the server takes it, for a moment.
func (s *scene) try(c *Client, text []byte) bool {
	if c.ask(opPrepare, json.RawMessage(text), nil) != nil {
		return false
	}
	started := c.post(opStart, s.Near.Wall())
	s.Sleep(5 * time.Millisecond)
	_ = c.ask(opStop, nil, nil) // it may fail, but only with an error
	s.must(c.await(started, nil))
	return true
}

func TestNoNumberInATestHarmsTheServer(t *testing.T) {
	inScene(t, func(s *scene) {
		c, test := s.client()
		defer c.Close()
		s.must(c.Open(&s.fabric))
		text, err := json.Marshal(test)
		s.must(err)
		taken, refused := 0, 0
		// Of each list, only the first number is changed.
		for _, place := range regexp.MustCompile(`[:\[](\d+)[,}\]]`).FindAllSubmatchIndex(text, -1) {
			for _, number := range []string{"-1", "0", "255", "65535", "9223372036854775807"} {
				if s.try(c, fmt.Appendf(nil, "%s%s%s", text[:place[2]], number, text[place[3]:])) {
					taken++
				} else {
					refused++
				}
			}
		}
		if !s.try(c, text) || taken < 50 || refused < 50 {
			t.Errorf("%d tests were taken and %d refused, and then: %v", taken, refused, c.Err())
		}
	})
}

func FuzzTest(f *testing.F) {
	f.Add(`"Length":1000`)
	f.Add(`"Flows":[{"Sizes":{"Least":64,"Most":1500}}]`)
	f.Add(`"Flows":[{"Frame":{"SrcIP":{"First":"::1"}}}]`)
	f.Add(`"Pauses":[{"Plan":{"Steps":[{"Steps":[{"Kind":2,"For":{"Min":0,"Max":0}}]}]}}]`)
	f.Fuzz(func(t *testing.T, changes string) {
		inScene(t, func(s *scene) {
			c, test := s.client()
			defer c.Close()
			s.must(c.Open(&s.fabric))
			text, err := json.Marshal(test)
			s.must(err)
			// A repeated key changes what the first has set.
			if text = fmt.Appendf(text[:len(text)-1], ",%s}", changes); json.Valid(text) && requestLimits.check(fmt.Appendf(nil, "[%s]", text)) == nil {
				s.try(c, text)
			}
			s.must(c.Err())
		})
	})
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte(`{"id":1,"op":"open","body":{"a":["\"]",[1,2]]}}`))
	f.Add([]byte(`]]},[,\`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if m, err := parse(text, requestLimits); (m == nil) == (err == nil) || err == nil && !json.Valid(text) {
			t.Errorf("%v and %v", m, err)
		}
	})
}

func TestFloodsEndTheConnection(t *testing.T) {
	for want, text := range map[string]string{
		"larger than the limit of 8 MiB": "\x1e" + strings.Repeat(" ", 9<<20),
		"8192 items in a list":           "\x1e{\"body\":[" + strings.Repeat("0,", 9000) + "0]}\n",
		"262144 in all":                  "\x1e[" + strings.Repeat("["+strings.Repeat("0,", 8190)+"0],", 32) + "]\n",
		"80 levels":                      "\x1e" + strings.Repeat("[", 100) + "\n",
		"not pfcd's":                     strings.Repeat("some noise\n", 100_000),
		"without waiting":                strings.Repeat("\x1e{\"id\":9,\"op\":\"links\"}\n", 9),
	} {
		inScene(t, func(s *scene) {
			c, _ := s.client()
			defer c.Close()
			s.Sleep(time.Millisecond) // for the greeting
			_, _ = s.there.Write([]byte(text))
			s.Near.Wait(t.Context(), s.served, s.Near.Now()+time.Second)
			wantError(t, s.why, want)
		})
	}
}

func TestALoginAndASilenceBetweenTestsMayLast30Seconds(t *testing.T) {
	wantTime := func(s *scene, began time.Duration) {
		if took := s.Near.Now() - began; took < 29*time.Second || took > 31*time.Second {
			t.Errorf("it gave up after %s", took)
		}
	}
	inScene(t, func(s *scene) {
		s.back.Silent = true
		began := s.Near.Now()
		_, err := s.dial(t.Context(), s.Near, "")
		wantError(t, err, "did not answer within 30s")
		wantTime(s, began)
	})
	inScene(t, func(s *scene) {
		c, _ := s.client()
		defer c.Close()
		s.there.Silent = true
		began := s.Near.Now()
		s.Near.Wait(t.Context(), s.served, began+time.Minute)
		wantError(t, s.why, "nothing was heard for 30s")
		wantTime(s, began)
	})
}

func TestNoiseFromALoginShellIsSkipped(t *testing.T) {
	inScene(t, func(s *scene) {
		_, _ = s.back.Write([]byte("Welcome\r\n\x1b[1m{\"op\":\"hello\"}\nno line end"))
		c, _ := s.client()
		defer c.Close()
		_, _ = s.back.Write([]byte("You have mail.\n"))
		s.must(c.Open(&s.fabric))
	})
}

func TestAnotherVersionWorksOnlyWithTheSameProtocolAndShape(t *testing.T) {
	own := ownHello()
	for other, works := range map[hello]bool{
		{own.Protocol, own.Shape, "v9"}: true, {own.Protocol + 1, own.Shape, "v9"}: false, {own.Protocol, "other", "v9"}: false,
	} {
		inScene(t, func(s *scene) {
			greeting := s.World.NewPipe(0)
			text, _ := json.Marshal(compose(0, opHello, other, nil))
			_, _ = fmt.Fprintf(greeting, "\x1e%s\n", text)
			c, err := Connect(t.Context(), s.Near, sim.Stream{In: greeting, Out: s.World.NewPipe(0)})
			if _, refused := errors.AsType[*VersionError](err); refused == works {
				t.Errorf("%+v: %v", other, err)
			}
			if err == nil {
				c.link.close()
			} else {
				wantError(t, err, "pfcd v9", "pfcd "+version.String())
			}
		})
	}
	type inner struct{ A, B int }
	type grown struct{ A, B, C int }
	if shapeOf(struct{ List []inner }{}) == shapeOf(struct{ List []grown }{}) {
		t.Error("a new field leaves the shape as it was")
	}
}
