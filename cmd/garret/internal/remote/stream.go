package remote

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"
)

// explainedStream words its errors as those of a call.
type explainedStream struct {
	grpc.ClientStream

	client *Client
}

func (c *Client) stream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(c.withKey(ctx), desc, conn, method, options...)
	if err != nil {
		return nil, c.explain(err)
	}
	return explainedStream{stream, c}, nil
}

func (s explainedStream) RecvMsg(message any) error {
	err := s.ClientStream.RecvMsg(message)
	if errors.Is(err, io.EOF) {
		return err
	}
	return s.client.explain(err)
}
