// How records are described.

export const STATES = {
  flagged: "Needs review",
  unflagged: "Not flagged",
  mended: "Mended",
  accepted: "Accepted",
  rejected: "Rejected",
};

export const nameOf = ({ photo }) => photo.split(/[/\\]/).at(-1);
