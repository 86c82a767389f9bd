// Package remote connects the command line to a server over gRPC.
//
// The server's certificate is always verified, and no secret is sent before
// that. Every call but a stream ends within the timeout. Its error says what to
// try next, and still has the call's gRPC code.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/url"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	"github.com/garret-io/garret/cmd/garret/internal/display"
)

// maxReplyBytes leaves room for the answers that have no pages.
const maxReplyBytes = 64 << 20

// Target is a server, and how to get in.
type Target struct {
	Server string `json:"server"`       // as in [Address]
	CA     string `json:"ca,omitempty"` // PEM; empty means the system's roots
	Key    string `json:"accessKey"`    // empty for calls that need no bearer
}

// Dialer holds what all connections of one command share.
type Dialer struct {
	Timeout  time.Duration // of each call
	Warnings io.Writer
}

// Client is a connection, for the generated clients to use.
type Client struct {
	*grpc.ClientConn

	dialer    Dialer
	target    Target
	handshake *handshake
}

// Dial returns a client that connects at its first call.
func (d Dialer) Dial(target Target) (*Client, error) {
	roots, err := certPool(target.CA)
	if err != nil {
		return nil, err
	}
	return d.dial(target, &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12})
}

func (d Dialer) dial(target Target, config *tls.Config) (*Client, error) {
	server, err := url.Parse(target.Server)
	if err != nil {
		return nil, err
	}
	client := &Client{dialer: d, target: target, handshake: &handshake{TransportCredentials: credentials.NewTLS(config)}}
	client.ClientConn, err = grpc.NewClient("dns:///"+net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443")),
		grpc.WithTransportCredentials(client.handshake),
		grpc.WithUnaryInterceptor(client.call),
		grpc.WithStreamInterceptor(client.stream),
		grpc.WithUserAgent("garret"),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReplyBytes)),
	)
	return client, err
}

func (c *Client) call(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	ctx, cancel := context.WithTimeout(ctx, c.dialer.Timeout)
	defer cancel()
	var header metadata.MD
	err := invoke(c.withKey(ctx), method, request, reply, conn, append(options, grpc.Header(&header))...)
	for _, warning := range header.Get("warning") {
		display.Notef(c.dialer.Warnings, "Warning: %s", warning)
	}
	return c.explain(err)
}

func (c *Client) withKey(ctx context.Context) context.Context {
	if c.target.Key == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.target.Key)
}

// Server returns the URL that the client talks to.
func (c *Client) Server() string { return c.target.Server }
