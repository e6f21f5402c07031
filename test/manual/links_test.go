// Package manual checks the README and the pages under docs.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	localLink   = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryLinkLeadsToAFileAndItsHeading(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	if len(pages) == 0 {
		t.Fatal("there are no pages")
	}
	for _, page := range append(pages, "../../README.md") {
		for _, link := range localLink.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !hasHeading(prose(t, target), anchor) {
				t.Errorf("%s: no heading for %s", page, link[1])
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	_, table, _ := strings.Cut(prose(t, "../../README.md"), "## Documentation")
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		if name := filepath.Base(page); !strings.Contains(table, "(docs/"+name+")") {
			t.Errorf("the table of pages lacks %s", name)
		}
	}
}

// prose returns a page without its code blocks, whose comments look like headings.
func prose(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

// hasHeading makes anchors of headings as GitHub does.
func hasHeading(text, anchor string) bool {
	for _, title := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
