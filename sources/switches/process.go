package switches

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A process is the proxy behind a page, if that runs on this machine.
type process struct {
	all  fs.FS
	page url.URL
}

// config returns the first file and the whole text of the configuration that
// listens on the page's port, so that another instance is never taken for this one.
// Each flag on the program's command line names a file, and usual stands in for none.
func (p process) config(program, flag, usual, listen string) (file, text string, err error) {
	if host := p.page.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return "", "", errors.New("only stormtop on its own machine, given a loopback address, can read them")
	}
	port := cmp.Or(p.page.Port(), map[string]string{"http": "80", "https": "443"}[p.page.Scheme])
	listens := regexp.MustCompile(`\b` + listen + `\s+(\S*:)?` + regexp.QuoteMeta(port) + `[\s;,]`)
	err = fmt.Errorf("no running %s has a configuration that listens on port %s", program, port)
	names, _ := fs.Glob(p.all, "[0-9]*/comm") // the pattern is valid
	for _, name := range names {
		if comm, _ := fs.ReadFile(p.all, name); strings.TrimSpace(string(comm)) != program {
			continue
		}
		line, _ := fs.ReadFile(p.all, filepath.Dir(name)+"/cmdline")
		words := strings.Fields(strings.ReplaceAll(string(line), "\x00", " ")) // nginx rewrites it with spaces
		if len(words) < 2 || words[0] == program+":" && words[1] != "master" {
			continue
		}
		var files []string
		for i, word := range words[1:] {
			if words[i] == flag && filepath.IsAbs(word) {
				files = append(files, word)
			}
		}
		if files == nil {
			files = []string{usual}
		}
		text, readErr := readAll(files, filepath.Dir(files[0]), 0)
		if listens.MatchString(text) {
			return files[0], text, nil
		}
		if errors.Is(readErr, fs.ErrPermission) {
			err = readErr
		}
	}
	return "", "", err
}

var (
	comment = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	include = regexp.MustCompile(`\binclude\s+([^\s;]+)\s*;`)
)

// readAll joins files, folders of *.cfg and what they include, without comments.
func readAll(files []string, root string, depth int) (text string, err error) {
	const deepest = 3
	for _, file := range files {
		own, readErr := readFile(file)
		more, _ := filepath.Glob(filepath.Join(file, "*.cfg"))
		for _, m := range include.FindAllStringSubmatch(own, -1) {
			matches, _ := filepath.Glob(under(root, m[1]))
			more = append(more, matches...)
		}
		text, err = text+own+"\n", cmp.Or(err, readErr)
		if depth < deepest {
			included, _ := readAll(more, root, depth+1)
			text += included
		}
	}
	return text, err
}

// readFile leaves out comments, and reads nothing that could block or never end.
func readFile(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, longestText))
	return comment.ReplaceAllString(string(text), ""), err
}

const longestText = 1 << 20

func under(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

// firstMatch is what the pattern's one group matches, or empty.
func firstMatch(pattern, text string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}
