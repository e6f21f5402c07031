package doctor

import (
	"testing"

	"github.com/pfcd/pfcd/internal/lab/labtest"
	"github.com/pfcd/pfcd/internal/timing"
	"github.com/pfcd/pfcd/pacer"
)

func TestTheProbesGuardCoversForAWorkerThatNeverComes(t *testing.T) {
	post := new(timing.Post)
	post.Open(noSocket)
	post.Allow(nil, beat, beat, pacer.Never)
	stop, err := startGuard(timing.AllowedCPUs()[0], post)
	labtest.Must(t, err)
	defer stop()
	labtest.Eventually(t, "a call of the guard", func() bool {
		_, ok := post.NextCall()
		return ok
	})
}
