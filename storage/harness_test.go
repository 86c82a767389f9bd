package storage

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/wait"
	testclock "k8s.io/utils/clock/testing"
)

// site is where a store lies. It outlives the stores that are opened on it.
type site struct {
	Config

	clock   *testclock.FakeClock
	etcdDir string
}

// onBothEtcds runs one test of the contract against each kind of etcd.
func onBothEtcds(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, embeddedSite(t))
	})
	t.Run("external", func(t *testing.T) {
		t.Parallel()
		test(t, externalSite(t))
	})
}

func embeddedSite(t *testing.T) *site {
	dir, clock := t.TempDir(), testclock.NewFakeClock(time.Now())
	logger := slog.New(slog.NewTextHandler(complaints{t}, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return &site{Config{DataDir: dir, Logger: logger, Clock: clock}, clock, filepath.Join(dir, "etcd")}
}

func externalSite(t *testing.T, adjust ...func(*embed.Config)) *site {
	t.Helper()
	config := embed.NewConfig()
	config.Dir = t.TempDir()
	config.ListenClientUrls = []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = nil
	config.EnableGRPCGateway = false
	config.TickMs, config.ElectionMs = 10, 100
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	for _, change := range adjust {
		change(config)
	}
	member, err := embed.StartEtcd(config)
	check(t, err)
	t.Cleanup(member.Close)
	receive(t, member.Server.ReadyNotify())

	external := embeddedSite(t)
	external.Endpoints, external.etcdDir = []string{member.Clients[0].Addr().String()}, config.Dir
	return external
}

// complaints fails a test in which a store warns of anything.
type complaints struct{ t *testing.T }

func (c complaints) Write(line []byte) (int, error) {
	c.t.Errorf("logged: %s", line)
	return len(line), nil
}

// troubled is a site whose stores may warn.
func troubled(s *site) *site {
	tolerant := *s
	tolerant.Logger = slog.New(slog.DiscardHandler)
	return &tolerant
}

// raw reaches etcd behind the back of the stores. An embedded one must be closed.
func (s *site) raw(t *testing.T, use func(*clientv3.Client)) {
	t.Helper()
	conn, err := connect(bounded(t), s.Config)
	check(t, err)
	defer conn.Close()
	use(conn.Client)
}

func (s *site) putRaw(t *testing.T, values map[string]string) {
	t.Helper()
	s.raw(t, func(client *clientv3.Client) {
		for key, value := range values {
			_, err := client.Put(bounded(t), key, value)
			check(t, err)
		}
	})
}

// dump returns all that etcd holds, and its revision.
func (s *site) dump(t *testing.T) (values map[string]string, revision int64) {
	t.Helper()
	values = map[string]string{}
	s.raw(t, func(client *clientv3.Client) {
		response, err := client.Get(bounded(t), "", clientv3.WithPrefix())
		check(t, err)
		for _, stored := range response.Kvs {
			values[string(stored.GetKey())] = string(stored.GetValue())
		}
		revision = response.Header.GetRevision()
	})
	return values, revision
}

// note is the value of the tests' collections. Its terms are the words of its text.
type note struct {
	key        string
	version    int64
	text       string
	uid, scope string
}

// replica is an open store with a plain and an encrypted collection.
type replica struct {
	*Store

	notes, secrets *Collection[note]
	close          func()
}

func (s *site) open(t *testing.T, observers ...func(Change[note])) *replica {
	t.Helper()
	opened, err := s.tryOpen(t, observers...)
	check(t, err)
	return opened
}

func (s *site) tryOpen(t *testing.T, observers ...func(Change[note])) (*replica, error) {
	store, err := Open(bounded(t), s.Config)
	if err != nil {
		return nil, err
	}
	opened := &replica{store, declareNotes(store, "notes", false), declareNotes(store, "secrets", true), sync.OnceFunc(store.Close)}
	t.Cleanup(opened.close)
	for _, observer := range observers {
		opened.notes.Observe(observer)
	}
	if err := store.Start(bounded(t)); err != nil {
		opened.close()
		return nil, err
	}
	return opened, nil
}

// refuses requires that the store does not start, and that it says why.
func (s *site) refuses(t *testing.T, cause string) {
	t.Helper()
	if _, err := s.tryOpen(t); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("opening the store: got %v, want an error with %q", err, cause)
	}
}

func declareNotes(store *Store, resource string, encrypted bool) *Collection[note] {
	return Declare(store, Layout[note]{
		Group: "test", Resource: resource, Encrypted: encrypted,
		Decode: func(r Record) (note, error) {
			return note{r.Key, r.Version, string(r.Data), r.Author.UID, string(r.Author.Scope)}, nil
		},
		Terms: func(n note) []string { return strings.Fields(n.text) },
	})
}

// put writes over whatever the view has.
func put(t *testing.T, to *Collection[note], key, text string) note {
	t.Helper()
	version, err := to.Put(bounded(t), Record{Key: key, Version: to.Get(key).version, Data: []byte(text)})
	check(t, err)
	return note{key: key, version: version, text: text}
}

func cursorAt(t *testing.T, of *Collection[note], after int64) *Cursor[note] {
	t.Helper()
	cursor, err := of.Cursor(after)
	check(t, err)
	return cursor
}

// readTo returns a cursor's changes once it has reached a version.
func readTo(t *testing.T, cursor *Cursor[note], version int64) []Change[note] {
	t.Helper()
	var all []Change[note]
	for {
		changes, more, err := cursor.Read(bounded(t))
		check(t, err)
		if all = append(all, changes...); cursor.Version() >= version {
			return all
		}
		receive(t, more)
	}
}

// bounded makes a hang fail its own test, instead of the whole run.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func receive(t *testing.T, ready <-chan struct{}) {
	t.Helper()
	select {
	case <-ready:
	case <-bounded(t).Done():
		t.Fatal("gave up waiting")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll := func(context.Context) (bool, error) { return holds(), nil }
	if wait.PollUntilContextCancel(bounded(t), 5*time.Millisecond, true, poll) != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if slices.Equal(got, want) {
		return
	}
	i := 0
	for i < len(got) && i < len(want) && got[i] == want[i] {
		i++
	}
	t.Fatalf("%s: got %d items and want %d; from item %d, got %.200s and want %.200s",
		what, len(got), len(want), i, fmt.Sprint(got[i:]), fmt.Sprint(want[i:]))
}
