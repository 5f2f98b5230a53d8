// Text that editors' and participants' pages share.

export const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const formatTriplet = (triplet) => `${triplet[0]}, ${triplet[1]} or ${triplet[2]}`;
export const formatStudyType = ({ type }) => (type === "attention" ? "Attention" : "Icons");

export function formatExpiry({ is_open: isOpen, expires_at: expiresAt }) {
  const time = new Date(expiresAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return isOpen ? `Open until ${time}` : `Closed on ${time}`;
}
