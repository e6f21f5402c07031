// Package logs makes the log that --log-level and --log-format ask for.
package logs

import (
	"fmt"
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/pfcd/pfcd/internal/text/value"
)

// New returns a log that writes to w. Its errors name the flag.
func New(w io.Writer, levelName, format string) (*zap.Logger, error) {
	level, err := value.Choice(levelName, "debug", "info", "warn", "error")
	if err != nil {
		return nil, fmt.Errorf("--log-level: %w", err)
	}
	isJSON, err := value.Choice(format, "text", "json")
	if err != nil {
		return nil, fmt.Errorf("--log-format: %w", err)
	}
	config := zapcore.EncoderConfig{
		TimeKey: "time", LevelKey: "level", MessageKey: "message", ConsoleSeparator: " ",
		EncodeTime: zapcore.ISO8601TimeEncoder, EncodeLevel: zapcore.LowercaseLevelEncoder,
		EncodeDuration: zapcore.StringDurationEncoder,
	}
	encoder := zapcore.NewConsoleEncoder(config)
	if isJSON == 1 {
		encoder = zapcore.NewJSONEncoder(config)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(w), zapcore.DebugLevel+zapcore.Level(level))), nil
}
