package cli

import (
	"cmp"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/text/logs"
)

func (a *app) openLog(levelName, format string) error {
	log, err := logs.New(a.screen, cmp.Or(levelName, "warn"), format)
	if err != nil {
		return badInput("%w", err)
	}
	a.log, a.notice = log, log
	if levelName == "" && (!a.json || !a.mixed) {
		a.notice, _ = logs.New(a.screen, "info", format) // the format has passed
	}
	a.stderr.log.Store(a.log)
	return nil
}

// suiteLog is silent unless the user has asked for a level. A suite provokes what the engine
// would warn of, and its result has the warnings that matter.
func (a *app) suiteLog() *zap.Logger {
	if a.logLevel == "" {
		return zap.NewNop()
	}
	return a.log
}
