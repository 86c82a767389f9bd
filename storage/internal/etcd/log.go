package etcd

import (
	"log/slog"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// zapTo passes etcd's errors on to a slog logger. Its lower levels are chatter
// about settings that Garret chose.
func zapTo(logger *slog.Logger) *zap.Logger {
	return zap.New(slogCore{zapcore.ErrorLevel, logger}, zap.WithPanicHook(panicWithCause{}))
}

type slogCore struct {
	zapcore.LevelEnabler

	logger *slog.Logger
}

func (c slogCore) With([]zapcore.Field) zapcore.Core { return c }

func (slogCore) Sync() error { return nil }

func (c slogCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(entry.Level) {
		return checked
	}
	return checked.AddCore(entry, c)
}

// errTooEarly is what a new etcd says when it looks at its database before the
// first commit. It looks again seconds later.
const errTooEarly failure = "failed to update storage version: cannot detect storage schema version: missing term information"

func (c slogCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	if cause := failureOf(entry, fields); cause != errTooEarly {
		c.logger.Error("etcd failed", "error", cause)
	}
	return nil
}

// failure is a message of etcd's together with the error behind it.
type failure string

func (f failure) Error() string { return string(f) }

// failureOf leaves out the other fields, which may hold whole requests.
func failureOf(entry zapcore.Entry, fields []zapcore.Field) failure {
	for _, field := range fields {
		if err, ok := field.Interface.(error); ok {
			return failure(entry.Message + ": " + err.Error())
		}
	}
	return failure(entry.Message)
}

type panicWithCause struct{}

func (panicWithCause) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	panic(failureOf(entry.Entry, fields))
}
