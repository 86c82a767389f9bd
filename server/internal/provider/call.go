package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// request is a call to a JSON API.
type request struct {
	method, url string
	header      http.Header
	body        any // sent as a form if it is url.Values, else as JSON
}

type answer struct {
	status int
	body   []byte
}

func (a answer) ok() bool { return a.status/100 == 2 }

// call repeats a read after any failure that may pass, and a write only if it cannot have been applied.
func (w *wire) call(ctx context.Context, retry Retry, r request) (answer, error) {
	retry = retry.bounded()
	for attempt := 0; ; attempt++ {
		got, err := w.callOnce(ctx, r)
		if attempt == retry.Max || !worthRepeating(r.method == http.MethodGet, got.status, err) {
			return got, err
		}
		select {
		case <-ctx.Done():
			return got, err
		case <-time.After(retry.Interval):
		}
	}
}

func worthRepeating(read bool, status int, err error) bool {
	if failure, ok := errors.AsType[*wireError](err); ok {
		return failure.transient && (read || failure.unsent)
	}
	switch status {
	case http.StatusPreconditionFailed, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return true
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout:
		return read
	}
	return false
}

func (w *wire) callOnce(ctx context.Context, r request) (answer, error) {
	var body []byte
	contentType := "application/json"
	if form, isForm := r.body.(url.Values); isForm {
		body, contentType = []byte(form.Encode()), "application/x-www-form-urlencoded"
	} else if r.body != nil {
		var err error
		if body, err = encodeJSON(r.body); err != nil {
			return answer{}, errors.New("the request cannot be written as JSON")
		}
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(body))
	if err != nil {
		return answer{}, fmt.Errorf("the address of %s is not valid", w.peer)
	}
	outgoing.Header = r.header.Clone()
	outgoing.Header.Set("Accept", "application/json")
	if body != nil && outgoing.Header.Get("Content-Type") == "" {
		outgoing.Header.Set("Content-Type", contentType)
	}
	incoming, err := w.Do(outgoing)
	if err != nil {
		return answer{}, err
	}
	defer incoming.Body.Close()
	body, err = io.ReadAll(incoming.Body)
	return answer{incoming.StatusCode, body}, err
}

// refusalError is an answer that is not a success.
type refusalError struct {
	peer, action string
	status       int
	reason       string // in Garret's words, if it is a known one
}

func (e *refusalError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("%s answered %s with %d %s", e.peer, e.action, e.status, http.StatusText(e.status)))
	if e.reason != "" {
		text += ": " + e.reason
	}
	return text
}

func (e *refusalError) Is(target error) bool {
	return target == ErrNotFound && e.status == http.StatusNotFound
}

func hasReason(err error, reason string) bool {
	refusal, ok := errors.AsType[*refusalError](err)
	return ok && refusal.reason == reason
}

// known pairs a phrase in a peer's answer with what to say about it.
type known struct{ phrase, reason string }

func (a answer) refusal(peer, action string, phrases []known) *refusalError {
	refusal := &refusalError{peer: peer, action: action, status: a.status}
	for _, candidate := range phrases {
		if bytes.Contains(a.body, []byte(candidate.phrase)) {
			refusal.reason = candidate.reason
			break
		}
	}
	return refusal
}

func errStrange(peer string) error {
	return fmt.Errorf("the answer is not one that %s gives; check the address", peer)
}
