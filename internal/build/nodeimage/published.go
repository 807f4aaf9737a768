package nodeimage

// Published is kind's own node image of the pinned minor version.
const Published = "kindest/node:v1.36.4@sha256:099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed"
