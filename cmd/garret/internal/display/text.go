// Package display prints what a server said. Names, messages and audit events
// hold other people's text, so nothing printed here can move the cursor, start
// an escape sequence or reorder a line.
package display

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"google.golang.org/protobuf/types/known/timestamppb"
)

func unsafe(char rune) bool { return unicode.In(char, unicode.Cc, unicode.Bidi_Control) }

// Plain makes one harmless line of any text.
func Plain(text string) string {
	return strings.Map(func(char rune) rune {
		switch {
		case unicode.IsSpace(char):
			return ' '
		case unsafe(char):
			return unicode.ReplacementChar
		}
		return char
	}, text)
}

// Verbatim writes any bytes to a pipe or a file. A terminal gets only text, with a last line break.
func Verbatim(w io.Writer, value []byte) error {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		text := strings.TrimSuffix(strings.ReplaceAll(string(value), "\r\n", "\n"), "\n")
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(char rune) bool { return char != '\n' && char != '\t' && unsafe(char) }) {
			return WithHint(errors.New("the value is not text that a terminal can show"), "Send it to a file or a pipe.")
		}
		value = []byte(text + "\n")
	}
	_, err := w.Write(value)
	return err
}

// Notef prints a line that no program waits for.
func Notef(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Plain(fmt.Sprintf(format, args...)))
}

// Table prints rows in columns. An empty cell shows as a dash.
func Table(w io.Writer, rows [][]string) error {
	columns := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(Plain(cell), "-")
		}
		if _, err := fmt.Fprintln(columns, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	return columns.Flush()
}

// Time shows a moment in the local zone, or "never" if there is none.
func Time(moment *timestamppb.Timestamp) string {
	if moment == nil {
		return "never"
	}
	return moment.AsTime().Local().Format(time.RFC3339)
}

// ShellWord quotes a word, if it needs that to be pasted into a shell.
func ShellWord(word string) string {
	if !strings.ContainsAny(word, " \t\n'\"\\$`!&|;<>()*?[]{}#~") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Bar shows a part of a whole, as "[#####---------------] 25%". It is empty
// only if the part is nothing, and full only if nothing is left.
func Bar(part, whole float64) string {
	const width = 20
	var filled int
	switch {
	case part >= whole:
		filled = width
	case part > 0:
		filled = max(int(width*part/whole), 1)
	}
	bar := "[" + strings.Repeat("#", filled) + strings.Repeat("-", width-filled) + "]"
	if whole <= 0 {
		return bar
	}
	return fmt.Sprintf("%s %.0f%%", bar, math.Floor(100*part/whole))
}
