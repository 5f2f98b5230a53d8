// The studio's views. An entry with a `label` appears in the navigation; the first is the default.
// `createView` takes the URL's query and returns a View, which lib/router.js describes.
import { createStudyDrawingView, createStudyView } from "../studies/study_view.js";
import { createCanvasView } from "./canvas.js";
import { createChartsView } from "./charts.js";
import { createDesignView } from "./design.js";
import { createIconsView } from "./icons.js";
import { createImageView } from "./image.js";
import { createLibraryView } from "./library.js";
import { createReviewView } from "./review.js";
import { createStudiesView } from "./studies.js";

export const ROUTES = [
  { path: "library", label: "Library", createView: createLibraryView },
  { path: "image", parentPath: "library", createView: createImageView },
  { path: "review", label: "Review", createView: createReviewView },
  { path: "canvas", label: "Canvas", createView: createCanvasView },
  { path: "design", label: "Design check", createView: createDesignView },
  { path: "icons", label: "Icons", createView: createIconsView },
  { path: "studies", label: "Studies", createView: createStudiesView },
  { path: "study", parentPath: "studies", createView: createStudyView },
  { path: "study-drawing", parentPath: "studies", createView: createStudyDrawingView },
  { path: "charts", label: "Charts", createView: createChartsView },
];
