//! One WebGL2 context and its canvas: it clears rectangles, and draws quads from one texture.

use bytemuck::{Pod, Zeroable};
use gloo_utils::body;
use js_sys::{Object, Reflect};
use overpane_shared::palette::Rgb;
use wasm_bindgen::JsCast;
use web_sys::{
    HtmlCanvasElement, WebGl2RenderingContext as Gl, WebGlProgram, WebGlTexture, WebGlUniformLocation,
    WebglLoseContext,
};

use super::element::set_style;
use crate::model::terminal::metrics::Rect;

/// The most quads in one draw: their corners are numbered in 16 bits.
pub const MAX_QUADS: usize = 1 << 14;

const VERTEX_SHADER: &str = "#version 300 es
uniform vec2 viewport;
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 corner;
layout(location = 2) in vec4 color;
out vec2 texel;
out vec4 tint;
void main() {
    gl_Position = vec4((position / viewport * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
    texel = corner;
    tint = color;
}";

const FRAGMENT_SHADER: &str = "#version 300 es
precision highp float;
uniform sampler2D atlas;
in vec2 texel;
in vec4 tint;
out vec4 color;
void main() {
    color = texelFetch(atlas, ivec2(texel), 0) * tint;
}";

/// 16 bytes, in the order of the vertex shader's inputs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 2],
    pub texel: [u16; 2],
    pub color: [u8; 4],
}

/// Top left, top right, bottom left, bottom right.
pub type Quad = [Vertex; 4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub width: i32,
    pub height: i32,
    pub ratio: f64,
}

pub struct Context {
    canvas: HtmlCanvasElement,
    gl: Gl,
    viewport_uniform: Option<WebGlUniformLocation>,
    texture: Option<WebGlTexture>,
    viewport: Option<Viewport>,
    /// What the canvas's top left pixel was last cleared to. No quad ever covers it.
    corner: Option<Rgb>,
}

impl Context {
    pub fn new(canvas: HtmlCanvasElement) -> Result<Self, String> {
        let options = Object::new();
        for off in ["alpha", "antialias", "depth", "stencil"] {
            Reflect::set(&options, &off.into(), &false.into()).ok();
        }
        // So that a frame need draw only the rows that changed.
        Reflect::set(&options, &"preserveDrawingBuffer".into(), &true.into()).ok();
        Reflect::set(&options, &"powerPreference".into(), &"low-power".into()).ok();
        let gl = canvas.get_context_with_context_options("webgl2", &options).ok().flatten();
        let gl: Gl = gl.ok_or("the browser gave no WebGL2 context")?.unchecked_into();
        // Built first, so that a failure below releases the context.
        let mut context = Self {
            canvas,
            texture: gl.create_texture(),
            gl,
            viewport_uniform: None,
            viewport: None,
            corner: None,
        };
        let program = link(&context.gl).ok_or("the context died at once")??;
        context.viewport_uniform = context.gl.get_uniform_location(&program, "viewport");
        context.bind(&program);
        Ok(context)
    }

    /// There is one of everything, so it all stays bound.
    fn bind(&self, program: &WebGlProgram) {
        let gl = &self.gl;
        gl.use_program(Some(program));
        gl.bind_buffer(Gl::ARRAY_BUFFER, gl.create_buffer().as_ref());
        let inputs =
            [(2, Gl::FLOAT, false, 0), (2, Gl::UNSIGNED_SHORT, false, 8), (4, Gl::UNSIGNED_BYTE, true, 12)];
        for (index, (count, kind, normalized, offset)) in (0..).zip(inputs) {
            gl.enable_vertex_attrib_array(index);
            gl.vertex_attrib_pointer_with_i32(
                index,
                count,
                kind,
                normalized,
                size_of::<Vertex>() as i32,
                offset,
            );
        }
        let triangles = |first: u16| [first, first + 1, first + 2, first + 2, first + 1, first + 3];
        let indices: Vec<[u16; 6]> = (0..MAX_QUADS as u16).map(|quad| triangles(quad * 4)).collect();
        gl.bind_buffer(Gl::ELEMENT_ARRAY_BUFFER, gl.create_buffer().as_ref());
        gl.buffer_data_with_u8_array(
            Gl::ELEMENT_ARRAY_BUFFER,
            bytemuck::cast_slice(&indices),
            Gl::STATIC_DRAW,
        );
        gl.bind_texture(Gl::TEXTURE_2D, self.texture.as_ref());
        for filter in [Gl::TEXTURE_MIN_FILTER, Gl::TEXTURE_MAG_FILTER] {
            gl.tex_parameteri(Gl::TEXTURE_2D, filter, Gl::NEAREST as i32);
        }
        gl.enable(Gl::SCISSOR_TEST);
        gl.enable(Gl::BLEND);
        gl.blend_func(Gl::SRC_ALPHA, Gl::ONE_MINUS_SRC_ALPHA);
    }

    /// Covers the viewport in one colour. With none, the canvas leaves the page.
    pub fn reset(&mut self, viewport: Viewport, color: Option<Rgb>) {
        let Some(color) = color else { return self.canvas.remove() };
        let Viewport { width, height, ratio } = viewport;
        if self.viewport.replace(viewport) != Some(viewport) {
            self.canvas.set_width(width as u32);
            self.canvas.set_height(height as u32);
            // Exactly one pixel of the canvas to one of the display.
            let (css_width, css_height) = (f64::from(width) / ratio, f64::from(height) / ratio);
            set_style(&self.canvas, &format!("width:{css_width}px;height:{css_height}px"));
            self.gl.viewport(0, 0, width, height);
            self.gl.uniform2f(self.viewport_uniform.as_ref(), width as f32, height as f32);
        }
        if !self.canvas.is_connected() {
            body().append_child(&self.canvas).ok();
        }
        self.clear(Rect::new(0, 0, width, height), color);
    }

    pub fn clip(&self, area: Rect) {
        let height = self.viewport.map_or(0, |viewport| viewport.height);
        self.gl.scissor(area.x, height - area.bottom(), area.width, area.height);
    }

    pub fn clear(&mut self, area: Rect, color: Rgb) {
        if (area.x..area.x + area.width).contains(&0) && (area.y..area.bottom()).contains(&0) {
            self.corner = Some(color);
        }
        let [red, green, blue] = [color.0, color.1, color.2].map(|level| f32::from(level) / 255.0);
        self.clip(area);
        self.gl.clear_color(red, green, blue, 1.0);
        self.gl.clear(Gl::COLOR_BUFFER_BIT);
    }

    pub fn draw(&self, quads: &[Quad]) {
        self.gl.buffer_data_with_u8_array(Gl::ARRAY_BUFFER, bytemuck::cast_slice(quads), Gl::STREAM_DRAW);
        self.gl.draw_elements_with_i32(Gl::TRIANGLES, quads.len() as i32 * 6, Gl::UNSIGNED_SHORT, 0);
    }

    /// Replaces the texture with a clear one whose first texel is white, for quads of one colour.
    pub fn new_texture(&self, side: i32) {
        let (kind, format) = (Gl::UNSIGNED_BYTE, Gl::RGBA);
        self.gl
            .tex_image_2d_with_i32_and_i32_and_i32_and_format_and_type_and_opt_u8_array(
                Gl::TEXTURE_2D,
                0,
                Gl::RGBA8 as i32,
                side,
                side,
                0,
                format,
                kind,
                None,
            )
            .ok();
        self.upload(Rect::new(0, 0, 1, 1), &[255; 4]);
    }

    pub fn upload(&self, Rect { x, y, width, height }: Rect, pixels: &[u8]) {
        let (kind, format) = (Gl::UNSIGNED_BYTE, Gl::RGBA);
        self.gl
            .tex_sub_image_2d_with_i32_and_i32_and_u32_and_type_and_opt_u8_array(
                Gl::TEXTURE_2D,
                0,
                x,
                y,
                width,
                height,
                format,
                kind,
                Some(pixels),
            )
            .ok();
    }

    pub fn is_lost(&self) -> bool {
        self.gl.is_context_lost()
    }

    /// Whether the canvas or the texture has lost a pixel that is known to be there. It waits for the GPU.
    pub fn is_blank(&self) -> bool {
        let (Some(viewport), Some(corner)) = (self.viewport, self.corner) else { return false };
        let gl = &self.gl;
        let differs = |y, Rgb(red, green, blue)| {
            let mut pixel = [0; 4];
            gl.read_pixels_with_opt_u8_array(0, y, 1, 1, Gl::RGBA, Gl::UNSIGNED_BYTE, Some(&mut pixel)).ok();
            // Some browsers add a little noise, against fingerprinting.
            pixel.iter().zip([red, green, blue]).any(|(read, known)| read.abs_diff(known) > 4)
        };
        let canvas_differs = differs(viewport.height - 1, corner);
        let framebuffer = gl.create_framebuffer();
        gl.bind_framebuffer(Gl::READ_FRAMEBUFFER, framebuffer.as_ref());
        gl.framebuffer_texture_2d(
            Gl::READ_FRAMEBUFFER,
            Gl::COLOR_ATTACHMENT0,
            Gl::TEXTURE_2D,
            self.texture.as_ref(),
            0,
        );
        let texture_differs = differs(0, Rgb(255, 255, 255));
        gl.bind_framebuffer(Gl::READ_FRAMEBUFFER, None);
        gl.delete_framebuffer(framebuffer.as_ref());
        canvas_differs || texture_differs
    }

    pub fn gpu_name(&self) -> Option<String> {
        const UNMASKED_RENDERER: u32 = 0x9246;
        let unmasked = self.gl.get_extension("WEBGL_debug_renderer_info").ok().flatten().is_some();
        self.gl.get_parameter(if unmasked { UNMASKED_RENDERER } else { Gl::RENDERER }).ok()?.as_string()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.canvas.remove();
        release(&self.canvas);
    }
}

/// Frees a canvas's context now. Left to the garbage collector, it would count against the browser's limit.
pub fn release(canvas: &HtmlCanvasElement) {
    let gl = canvas.get_context("webgl2").ok().flatten().map(JsCast::unchecked_into::<Gl>);
    if let Some(extension) = gl.and_then(|gl| gl.get_extension("WEBGL_lose_context").ok().flatten()) {
        extension.unchecked_into::<WebglLoseContext>().lose_context();
    }
}

/// `None` if the context is lost.
fn link(gl: &Gl) -> Option<Result<WebGlProgram, String>> {
    let program = gl.create_program()?;
    for (kind, source) in [(Gl::VERTEX_SHADER, VERTEX_SHADER), (Gl::FRAGMENT_SHADER, FRAGMENT_SHADER)] {
        let shader = gl.create_shader(kind)?;
        gl.shader_source(&shader, source);
        gl.compile_shader(&shader);
        gl.attach_shader(&program, &shader);
    }
    gl.link_program(&program);
    Some(if gl.get_program_parameter(&program, Gl::LINK_STATUS).as_bool()? {
        Ok(program)
    } else {
        Err(format!("the shaders did not link: {}", gl.get_program_info_log(&program)?))
    })
}
