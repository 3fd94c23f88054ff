# row, if the compressor takes strings.
name: null
