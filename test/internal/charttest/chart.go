// Package charttest serves charts on loopback, from a repository and from an OCI registry.
package charttest

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
	"testing"
)

// Chart is a chart's source.
type Chart struct {
	Name string
	// Version is 1.0.0 by default.
	Version string
	// Files go by their paths, such as values.yaml and templates/x.yaml. Chart.yaml may be left out.
	Files map[string]string
	// Archive, if set, is served in place of the files.
	Archive []byte
}

// Greeter returns a chart whose one object is a ConfigMap named after the
// release. Its data are the value "greeting" and the chart's "version".
func Greeter(name, version string) Chart {
	return Chart{Name: name, Version: version, Files: map[string]string{
		"README.md":   "# A greeter\n",
		"values.yaml": "greeting: hello\n",
		"templates/greeting.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {greeting: {{ .Values.greeting | quote }}, version: {{ .Chart.Version | quote }}}
`,
	}}
}

func (c Chart) version() string { return cmp.Or(c.Version, "1.0.0") }

func (c Chart) metadata() map[string]any {
	return map[string]any{"apiVersion": "v2", "name": c.Name, "version": c.version(), "description": "The chart " + c.Name}
}

// Pack returns the chart as a .tgz.
func (c Chart) Pack(t testing.TB) []byte {
	t.Helper()
	if c.Archive != nil {
		return c.Archive
	}
	files := map[string]string{"Chart.yaml": string(encode(t, c.metadata()))}
	maps.Copy(files, c.Files)
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	packer := tar.NewWriter(zipper)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		check(t, packer.WriteHeader(&tar.Header{Name: c.Name + "/" + path, Mode: 0o644, Size: int64(len(files[path]))}))
		_, err := fmt.Fprint(packer, files[path])
		check(t, err)
	}
	check(t, packer.Close())
	check(t, zipper.Close())
	return archive.Bytes()
}
