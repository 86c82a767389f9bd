// Package prompt reads secrets and answers from a terminal or from standard input.
// Every read ends with its context, and leaves the terminal as it was.
package prompt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	maxBytes         = 4 << 10
	maxDocumentBytes = 1 << 20
)

// ErrNoTerminal says that there is nobody to ask.
var ErrNoTerminal = errors.New("standard input is not a terminal")

// Hidden asks a question on standard error, and does not echo the answer.
func Hidden(ctx context.Context, question string) (string, error) {
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", ErrNoTerminal
	}
	fmt.Fprintf(os.Stderr, "%s: ", question)
	answer, err := await(ctx, func() ([]byte, error) { return term.ReadPassword(terminal) })
	fmt.Fprintln(os.Stderr)
	return answer, errors.Join(err, term.Restore(terminal, state))
}

// Visible is [Hidden] with an echo.
func Visible(ctx context.Context, question string) (string, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return "", ErrNoTerminal
	}
	fmt.Fprintf(os.Stderr, "%s: ", question)
	// A terminal hands over one line at a time, so the buffer takes nothing of the next answer.
	line, err := await(ctx, func() ([]byte, error) { return bufio.NewReader(os.Stdin).ReadBytes('\n') })
	if err != nil {
		fmt.Fprintln(os.Stderr)
		return "", fmt.Errorf("reading the answer: %w", err)
	}
	return strings.TrimRight(line, "\r\n"), nil
}

// Document returns the text of a file, or for "-" that of standard input.
func Document(ctx context.Context, path string) (string, error) {
	text, err := contents(ctx, path)
	if err == nil && !utf8.ValidString(text) {
		return "", errors.New("it is not UTF-8 text")
	}
	return text, err
}

// Value is [Document] for a secret of any bytes. For "-" at a terminal it is [Hidden].
// It refuses an empty one, which is what a failed command leaves in a pipe.
func Value(ctx context.Context, path, question string) (value string, err error) {
	if path == "-" && term.IsTerminal(int(os.Stdin.Fd())) {
		value, err = Hidden(ctx, question)
	} else {
		value, err = contents(ctx, path)
	}
	if err == nil && value == "" {
		err = errors.New("it is empty")
	}
	return value, err
}

func contents(ctx context.Context, path string) (string, error) {
	text, err := await(ctx, func() (_ []byte, err error) {
		file := os.Stdin
		if path != "-" {
			if file, err = os.Open(path); err != nil {
				return nil, err
			}
			defer file.Close()
		}
		return io.ReadAll(io.LimitReader(file, maxDocumentBytes+1))
	})
	switch {
	case err != nil:
		return "", err
	case len(text) > maxDocumentBytes:
		return "", fmt.Errorf("it is longer than %d MiB", maxDocumentBytes>>20)
	}
	return text, nil
}

// Piped returns the one line that standard input holds, without a byte order
// mark or a line ending. At a terminal it is [Hidden].
func Piped(ctx context.Context, question string) (string, error) {
	if answer, err := Hidden(ctx, question); !errors.Is(err, ErrNoTerminal) {
		return answer, err
	}
	text, err := await(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, maxBytes+1)) })
	line := strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "\r\n")
	switch {
	case err != nil:
		return "", fmt.Errorf("reading standard input: %w", err)
	case len(text) > maxBytes:
		return "", fmt.Errorf("standard input is longer than %d KiB", maxBytes>>10)
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return "", errors.New("standard input is not UTF-8 text")
	case strings.ContainsAny(line, "\r\n"):
		return "", errors.New("standard input holds more than one line")
	case line == "":
		return "", errors.New("standard input is empty")
	}
	return line, nil
}

// await abandons a read that nothing can interrupt. The process is about to end then.
func await(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(text), err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
