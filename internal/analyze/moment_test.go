package analyze

import "testing"

func FuzzMoment(f *testing.F) {
	for _, seed := range []string{"1.5s", "2030-01-31T09:00:00+01:00", "9999-12-31 23:59:59"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const first = 1_900_000_000e9
		m, err := ParseMoment(text)
		if later := m.date.IsZero() || m.date.Unix() > first/1e9; err == nil && later && m.in(first, 0) < first {
			t.Errorf("%+v is at %d", m, m.in(first, 0))
		}
	})
}
