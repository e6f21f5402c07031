package template

// Stack is any headers, ready-made, where [Headers] has only those of pfcd's own flows.
type Stack struct {
	// Head holds the headers, room for the signature, and any payload that is not zeros. A frame
	// that is shorter cuts the payload off. The other three are those of a [Template].
	Head      []byte
	Fields    []Field
	Lengths   []Length
	Checksums []Checksum
	// SignatureAt is 0 for frames without a signature.
	SignatureAt int
}
