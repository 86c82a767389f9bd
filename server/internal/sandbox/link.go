package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"syscall"
)

// The link between a parent and its child is HTTP/2 over a socket pair, which has no address that others could reach.

func linkProtocols() *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return protocols
}

// serveLink returns the child's end of a link, and a function that ends the link and waits for its requests.
func serveLink(ctx context.Context, handler http.Handler) (childEnd *os.File, stop func(), err error) {
	ownEnd, childEnd, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer ownEnd.Close()
	conn, err := net.FileConn(ownEnd)
	if err != nil {
		return nil, nil, errors.Join(err, childEnd.Close())
	}
	if handler == nil {
		handler = http.NotFoundHandler()
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.RWMutex
	server := &http.Server{ //nolint:gosec // the one client is a child with a time limit
		Protocols:   linkProtocols(),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			serving.RLock()
			defer serving.RUnlock()
			if ctx.Err() != nil {
				panic(http.ErrAbortHandler)
			}
			handler.ServeHTTP(w, r)
		}),
	}
	_ = server.Serve(&oneConnection{conn: conn}) // returns once it has handed the connection to a goroutine
	return childEnd, func() {
		cancel()
		conn.Close()
		serving.Lock()
		defer serving.Unlock()
	}, nil
}

func socketPair() (a, b *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot create the pair with close-on-exec set
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "link"), os.NewFile(uintptr(pair[1]), "link"), nil
}

type oneConnection struct {
	conn     net.Conn
	accepted bool
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.conn, nil
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }

func dialLink(ctx context.Context, end *os.File) (http.RoundTripper, error) {
	defer end.Close()
	transport := &http.Transport{
		Protocols:          linkProtocols(),
		DisableCompression: true,
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return net.FileConn(end) },
	}
	return transport.NewClientConn(ctx, "http", "parent:80")
}
