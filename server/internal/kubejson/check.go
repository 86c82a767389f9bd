package kubejson

import (
	"bytes"
	"encoding/json"
)

// Check vets JSON that no message describes, such as a patch: it must be one
// well-formed value within the limits. Repeated keys are strays. The clean
// form has only the last of them, and no byte order mark; it may share data's memory.
func Check(data []byte) (clean []byte, strays []string, err error) {
	if strays, err = read(data, (*reader).findDuplicates); err != nil {
		return nil, nil, err
	}
	clean = withoutByteOrderMark(data)
	if len(strays) > 0 {
		clean, err = withoutDuplicates(clean)
	}
	return clean, strays, err
}

func (r *reader) findDuplicates() error {
	switch r.peek() {
	case '{':
		seen := map[string]bool{}
		return r.members(func(name []byte) error {
			if seen[string(name)] {
				r.duplicate()
			}
			seen[string(name)] = true
			return r.findDuplicates()
		})
	case '[':
		return r.items(r.findDuplicates)
	default:
		return r.token()
	}
}

func withoutDuplicates(data []byte) ([]byte, error) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
