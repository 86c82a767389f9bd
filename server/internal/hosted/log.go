package hosted

import "os"

const logLimit = 1 << 20

// boundedLog keeps a program's latest output in two files: path, and before it
// path.1. lumberjack would leave a goroutine behind for each.
type boundedLog struct {
	path string
	file *os.File
}

// Write never fails: a program must not stall or die for want of a log.
func (l *boundedLog) Write(text []byte) (int, error) {
	if l.file == nil {
		l.file, _ = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	_, _ = l.file.Write(text)
	if info, err := l.file.Stat(); err == nil && info.Size() >= logLimit {
		l.close()
		_ = os.Rename(l.path, l.path+".1")
	}
	return len(text), nil
}

func (l *boundedLog) close() {
	_ = l.file.Close()
	l.file = nil
}
