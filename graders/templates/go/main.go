// Passes if the answer is a version that has a heading in the changelog.
//
// This is a plain WASI command: the submission is JSON on stdin, and exit 0 passes.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

type submission struct {
	Answer  string         `json:"answer"`
	Options map[string]any `json:"options"`
}

func main() {
	var work submission
	if err := json.NewDecoder(os.Stdin).Decode(&work); err != nil {
		cannotGrade("cannot read the submission: " + err.Error())
	}
	file := "CHANGELOG.md"
	if option, given := work.Options["file"]; given {
		path, isText := option.(string)
		if !isText {
			cannotGrade("the option `file` must be a path")
		}
		file = path
	}
	if problem := findProblem(strings.TrimSpace(work.Answer), file); problem != "" {
		fmt.Println(problem)
		os.Exit(1)
	}
}

func findProblem(version, file string) string {
	if version == "" {
		return "the answer is empty; expected a version"
	}
	text, err := os.ReadFile("/work/" + file)
	if err != nil {
		return fmt.Sprintf("cannot read %s: %v", file, err)
	}
	heading := "## " + version
	for _, line := range strings.Split(string(text), "\n") {
		if strings.TrimSuffix(line, "\r") == heading {
			return ""
		}
	}
	return fmt.Sprintf("%s has no heading `%s`", file, heading)
}

// cannotGrade gives an error, which ends the job instead of going to the agent.
func cannotGrade(cause string) {
	json.NewEncoder(os.Stdout).Encode(map[string]string{"error": cause})
	os.Exit(1)
}
