package proxy

import (
	"encoding/binary"
	"io"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"

	"github.com/garret-io/garret/server/internal/apierror"
)

// This file ends an exec, attach or port-forward that carries no data for the
// cluster's timeout. Both ends ping, so it has to follow their frames.

// idleTick is in real time, so the clock may jump.
const idleTick = 500 * time.Millisecond

func (e *exchange) endWhenIdle(response *http.Response) {
	timeout := e.Fleet.IdleTimeout(e.action.Cluster)
	conn, upgraded := response.Body.(io.ReadWriteCloser)
	if timeout == 0 || !upgraded {
		return
	}
	watched := &watchedStream{ReadWriteCloser: conn, clock: e.Clock, down: scannerFor(response.Header), up: scannerFor(response.Header)}
	watched.touch()
	response.Body = watched
	go func() {
		ticker := time.NewTicker(idleTick)
		defer ticker.Stop()
		for e.Clock.Since(*watched.used.Load()) < timeout {
			select {
			case <-ticker.C:
			case <-e.r.Context().Done():
				return
			}
		}
		e.lease.End(apierror.New(http.StatusRequestTimeout, "Timeout", "the stream has carried no data for %s", timeout))
	}()
}

// watchedStream is the cluster's end of an upgraded connection.
type watchedStream struct {
	io.ReadWriteCloser

	clock    clock.PassiveClock
	down, up scanner
	used     atomic.Pointer[time.Time]
}

func (s *watchedStream) touch() { s.used.Store(new(s.clock.Now())) }

func (s *watchedStream) Read(buffer []byte) (int, error) {
	n, err := s.ReadWriteCloser.Read(buffer)
	if s.down(buffer[:n]) {
		s.touch()
	}
	return n, err
}

func (s *watchedStream) Write(chunk []byte) (int, error) {
	if s.up(chunk) {
		s.touch()
	}
	return s.ReadWriteCloser.Write(chunk)
}

// CloseWrite lets the reverse proxy pass on that the client has finished sending.
func (s *watchedStream) CloseWrite() error {
	if half, ok := s.ReadWriteCloser.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return s.Close()
}

// A scanner is given one direction of a stream, in chunks of any size, and reports whether each has data.
type scanner func(chunk []byte) bool

func anyBytes(chunk []byte) bool { return len(chunk) > 0 }

func scannerFor(answer http.Header) scanner {
	const spdy = "SPDY/3.1"
	switch upgrade := answer.Get("Upgrade"); {
	case strings.EqualFold(upgrade, spdy):
		return framed(spdyFrame, anyBytes)
	case !strings.EqualFold(upgrade, "websocket"):
		return anyBytes
	case strings.HasPrefix(answer.Get("Sec-Websocket-Protocol"), spdy+"+") && answer.Get("Sec-Websocket-Extensions") == "":
		return framed(webSocketFrame, framed(spdyFrame, anyBytes))
	}
	return framed(webSocketFrame, anyBytes)
}

// frame is what a header says of the payload that follows it.
type frame struct {
	length uint64
	isData bool
	mask   [4]byte
}

// framed passes the payloads of data frames to another scanner. parse is given ever more of a header, until that is whole.
func framed(parse func(header []byte) (f frame, whole bool), payload scanner) scanner {
	var (
		header, plain []byte
		current       frame
		read          uint64
	)
	return func(chunk []byte) (found bool) {
		for len(chunk) > 0 {
			if read == current.length {
				header, chunk = append(header, chunk[0]), chunk[1:]
				if next, whole := parse(header); whole {
					header, current, read = header[:0], next, 0
				}
				continue
			}
			part := chunk[:min(current.length-read, uint64(len(chunk)))]
			if chunk = chunk[len(part):]; current.isData {
				plain = plain[:0]
				for i, masked := range part {
					plain = append(plain, masked^current.mask[(read+uint64(i))%4])
				}
				found = payload(plain) || found
			}
			read += uint64(len(part))
		}
		return found
	}
}

// spdyFrame takes every control frame for no data.
func spdyFrame(header []byte) (frame, bool) {
	const size, control, lengthBits = 8, 0x80, 1<<24 - 1
	if len(header) < size {
		return frame{}, false
	}
	return frame{length: uint64(binary.BigEndian.Uint32(header[4:]) & lengthBits), isData: header[0]&control == 0}, true
}

// webSocketFrame follows section 5.2 of RFC 6455.
func webSocketFrame(header []byte) (frame, bool) {
	const least, control, masked, in16Bits, in64Bits = 2, 0x08, 0x80, 126, 127
	if len(header) < least {
		return frame{}, false
	}
	f, rest := frame{length: uint64(header[1] & math.MaxInt8), isData: header[0]&control == 0}, header[least:]
	switch {
	case f.length == in16Bits && len(rest) >= 2:
		f.length, rest = uint64(binary.BigEndian.Uint16(rest)), rest[2:]
	case f.length == in64Bits && len(rest) >= 8:
		f.length, rest = binary.BigEndian.Uint64(rest), rest[8:]
	case f.length >= in16Bits:
		return f, false
	}
	whole := header[1]&masked == 0 || copy(f.mask[:], rest) == len(f.mask)
	return f, whole
}
