// The icon editor, with a study's triplets and timer.

const TIME_LIMIT_SECONDS = 300;

// `submitDrawing` gets a request body. The editor is destroyed before `onSubmitted` is called.
export async function mountStudyIconEditor(container, study, { scoreIcon, proposeIcons, submitDrawing, onSubmitted }) {
  const { mountIconEditor } = await import("../canvas/icon_editor.js"); // most visits draw nothing
  const editor = mountIconEditor(container, {
    triplets: study.triplets,
    timeLimitSeconds: study.has_timer ? TIME_LIMIT_SECONDS : undefined,
    scoreIcon,
    proposeIcons,
    async submitIcon({ icon, tripletIndex, conceptIndex }) {
      await submitDrawing({ icon, triplet_index: tripletIndex, concept_index: conceptIndex });
      editor.destroy();
      onSubmitted();
    },
  });
  return editor;
}
