"""The benchmark of S2S-sim: ways of fusing several ships' scans, each scored with the bytes that it sends."""
