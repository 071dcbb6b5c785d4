/*! Includes Preact, preact-iso, uPlot and lossless-json, each under the MIT licence. */
import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/content.css';
import { render } from 'preact';
import { App } from './app.tsx';

render(<App />, document.body);
