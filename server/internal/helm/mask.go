package helm

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

const masked = "********"

// passwordLabel marks a path of a release's values as a password. It is a label
// since Helm's own command carries labels over to the revisions that it makes.
func passwordLabel(path string) string {
	sum := sha256.Sum256([]byte(path))
	return passwordLabelPrefix + hex.EncodeToString(sum[:8])
}

func isPasswordLabel(key string) bool { return strings.HasPrefix(key, passwordLabelPrefix) }

// eachPassword visits the values that the labels mark.
func eachPassword(values map[string]any, labels map[string]string, prefix string, visit func(parent map[string]any, key string)) {
	for key, value := range values {
		if _, marked := labels[passwordLabel(prefix+key)]; marked {
			visit(values, key)
		} else if nested, ok := value.(map[string]any); ok && len(prefix)+len(key) < maxPasswordPath {
			eachPassword(nested, labels, prefix+key+".", visit)
		}
	}
}

// masker hides passwords, as they are and as templates and errors commonly encode them.
type masker struct {
	spellings []string
	replacer  *strings.Replacer
}

func (m *masker) addCredentials(source *commonv1.Chart) {
	m.add(source.GetPassword())
	for _, address := range []string{source.GetRepoUrl(), source.GetName()} {
		if parsed, err := url.Parse(address); err == nil {
			password, _ := parsed.User.Password()
			m.add(password)
		}
	}
	m.compile()
}

func (m *masker) addMarked(values map[string]any, labels map[string]string) {
	eachPassword(values, labels, "", func(parent map[string]any, key string) { m.add(scalarText(parent[key])) })
	m.compile()
}

func scalarText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return ""
}

func (m *masker) add(password string) {
	if password == "" {
		return
	}
	quoted := strconv.Quote(password)
	twice := strconv.Quote(quoted[1 : len(quoted)-1])
	asJSON, _ := json.Marshal(password) //nolint:errchkjson // a string always encodes
	m.spellings = append(m.spellings, password, quoted[1:len(quoted)-1], twice[1:len(twice)-1], string(asJSON[1:len(asJSON)-1]),
		strings.ReplaceAll(password, "'", "''"), url.QueryEscape(password), url.PathEscape(password),
		base64.StdEncoding.EncodeToString([]byte(password)))
	var parts []string
	for line := range strings.Lines(password) { // YAML indents each line
		parts = append(parts, strings.TrimSpace(line))
	}
	// Within a longer text, its base64 depends on where it starts. These are the characters that it alone decides.
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, offset, offset+len(password)), password...))
		parts = append(parts, encoded[(offset*8+5)/6:(offset+len(password))*8/6])
	}
	m.spellings = append(m.spellings, slices.DeleteFunc(parts, func(part string) bool { return len(part) < 4 })...)
}

func (m *masker) compile() {
	slices.SortFunc(m.spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	m.spellings = slices.Compact(m.spellings)
	var pairs []string
	for _, spelling := range m.spellings {
		pairs = append(pairs, spelling, masked)
	}
	m.replacer = strings.NewReplacer(pairs...)
}

func (m *masker) mask(text string) string {
	if len(m.spellings) == 0 {
		return text
	}
	return m.replacer.Replace(text)
}

func (m *masker) maskError(err error) error {
	if err == nil || m.mask(err.Error()) == err.Error() {
		return err
	}
	return errors.New(m.mask(err.Error()))
}

// maskValue hides the copies that a template made of passwords.
func (m *masker) maskValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		hidden := make(map[string]any, len(value))
		for key, nested := range value {
			hidden[m.mask(key)] = m.maskValue(nested)
		}
		return hidden
	case []any:
		hidden := make([]any, 0, len(value))
		for _, nested := range value {
			hidden = append(hidden, m.maskValue(nested))
		}
		return hidden
	}
	if text := scalarText(value); m.mask(text) != text {
		return m.mask(text)
	}
	return value
}

// maskedWriter must get whole messages.
type maskedWriter struct {
	to      io.Writer
	secrets *masker
}

func (w maskedWriter) Write(message []byte) (int, error) {
	_, err := io.WriteString(w.to, w.secrets.mask(string(message)))
	return len(message), err
}
