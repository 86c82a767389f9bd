package main

import (
	"bytes"
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/garret-io/garret/server/internal/openapi"
)

// page is Markdown, written block by block.
type page struct{ bytes.Buffer }

func (p *page) paragraph(text string) {
	if text == "" {
		return
	}
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	p.WriteString(text + "\n")
}

// section opens the part of the page about a declaration, to which [link] leads.
func (p *page) section(level int, declared protoreflect.Descriptor) {
	p.paragraph(fmt.Sprintf("%s %s%s", strings.Repeat("#", level), target(declared), declared.Name()))
	p.paragraph(comment(declared))
}

func (p *page) table(headings []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	lines := []string{tableRow(headings), strings.Repeat("|---", len(headings)) + "|"}
	for _, row := range rows {
		lines = append(lines, tableRow(row))
	}
	p.paragraph(strings.Join(lines, "\n"))
}

var cellEscaper = strings.NewReplacer("|", `\|`, "\n", "<br>")

func tableRow(cells []string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = cellEscaper.Replace(cell)
	}
	return "| " + strings.Join(escaped, " | ") + " |"
}

// comment keeps angle brackets outside code from being taken for HTML.
func comment(declared protoreflect.Descriptor) string {
	spans := strings.Split(openapi.Comment(declared), "`")
	for i := 0; i < len(spans); i += 2 {
		spans[i] = strings.ReplaceAll(spans[i], "<", "&lt;")
	}
	return strings.Join(spans, "`")
}

// anchor comes from the full name, as packages may share a short one.
func anchor(declared protoreflect.Descriptor) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(string(declared.FullName()), "garret."), ".", "-"))
}

func target(declared protoreflect.Descriptor) string { return `<a id="` + anchor(declared) + `"></a>` }

func link(declared protoreflect.Descriptor) string { return linkAs(string(declared.Name()), declared) }

func linkAs(text string, declared protoreflect.Descriptor) string {
	return "[" + text + "](#" + anchor(declared) + ")"
}

func code(texts ...string) string {
	if len(texts) == 0 {
		return ""
	}
	return "`" + strings.Join(texts, "`, `") + "`"
}
