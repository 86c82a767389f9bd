package proxy

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"slices"
	"testing"
)

func inSPDY(payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0, 0, 0, 1}, uint32(len(payload))), payload...)
}

func inWebSocket(opcode byte, mask, payload []byte) []byte {
	out := []byte{0x80 | opcode, byte(len(payload))}
	if len(payload) >= 1<<16 {
		out = binary.BigEndian.AppendUint64([]byte{out[0], 127}, uint64(len(payload)))
	} else if len(payload) >= 126 {
		out = binary.BigEndian.AppendUint16([]byte{out[0], 126}, uint16(len(payload)))
	}
	if mask == nil {
		return append(out, payload...)
	}
	out[1] |= 0x80
	out = append(out, mask...)
	for i, plain := range payload {
		out = append(out, plain^mask[i%4])
	}
	return out
}

func TestPingsAreNoData(t *testing.T) {
	t.Parallel()
	const binaryMessage, ping, pong = 2, 9, 10
	spdyPing, mask := []byte{0x80, 3, 0, 6, 0, 0, 0, 4, 0, 0, 0, 1}, []byte{0xde, 0xad, 0xbe, 0xef}
	webSocket, tunnel := http.Header{"Upgrade": {"websocket"}}, http.Header{"Upgrade": {"websocket"}, "Sec-Websocket-Protocol": {"SPDY/3.1+portforward.k8s.io"}}
	for name, tc := range map[string]struct {
		answer http.Header
		pings  []byte
		wrap   func([]byte) []byte
	}{
		"SPDY":                     {http.Header{"Upgrade": {"SPDY/3.1"}}, spdyPing, inSPDY},
		"WebSocket, from a client": {webSocket, inWebSocket(ping, mask, []byte("hello")), func(data []byte) []byte { return inWebSocket(binaryMessage, mask, data) }},
		"WebSocket, from a server": {webSocket, inWebSocket(pong, nil, nil), func(data []byte) []byte { return inWebSocket(binaryMessage, nil, data) }},
		"SPDY in WebSocket": {
			tunnel,
			slices.Concat(inWebSocket(binaryMessage, mask, spdyPing[:3]), inWebSocket(ping, mask, []byte("hello")), inWebSocket(binaryMessage, mask, spdyPing[3:])),
			func(data []byte) []byte { return inWebSocket(binaryMessage, mask, inSPDY(data)) },
		},
	} {
		for _, size := range []int{1, 3, 7, 1 << 20} {
			scan := scannerFor(tc.answer)
			hasData := func(stream []byte) (found bool) {
				for chunk := range slices.Chunk(stream, size) {
					found = scan(chunk) || found
				}
				return found
			}
			for _, length := range []int{1, 125, 126, 127, 1 << 16} {
				if !hasData(tc.wrap(bytes.Repeat([]byte{0x89}, length))) {
					t.Errorf("%s in chunks of %d: %d bytes of data were missed", name, size, length)
				}
				if hasData(bytes.Repeat(tc.pings, 3)) {
					t.Errorf("%s in chunks of %d: the pings after %d bytes counted as data", name, size, length)
				}
			}
		}
	}
}
