package exporter

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/snapshot"
)

func TestANinthScrapeAtOnceIsRefused(t *testing.T) {
	s, err := Listen("127.0.0.1:0", zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var slow chan struct{}
	s.Serve(func() []snapshot.Port {
		if slow != nil {
			<-slow
		}
		return nil
	}, func() error { return nil })
	synctest.Test(t, func(t *testing.T) {
		slow = make(chan struct{})
		var scrapes sync.WaitGroup
		var answers [9]httptest.ResponseRecorder
		for i := range answers {
			scrapes.Go(func() { s.http.Handler.ServeHTTP(&answers[i], httptest.NewRequest(http.MethodGet, "/metrics", nil)) })
			synctest.Wait()
		}
		close(slow)
		scrapes.Wait()
		if eighth, ninth := answers[7].Code, answers[8].Code; eighth != http.StatusOK || ninth != http.StatusServiceUnavailable {
			t.Errorf("the eighth got %d, and the ninth %d", eighth, ninth)
		}
	})
}
